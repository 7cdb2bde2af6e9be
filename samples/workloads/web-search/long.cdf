# The flows of vef-gen's web-search that are long: its percentiles 70 to 100, stretched to 100.
1000000 0
2000000 33.3333
5000000 66.6667
10000000 90
30000000 100
