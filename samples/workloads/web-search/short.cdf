# The flows of vef-gen's web-search that are short: its percentiles 0 to 53, stretched to 100.
0 0
10000 28.3019
20000 37.7358
30000 56.6038
50000 75.4717
80000 100
