# The flows of vef-gen's web-search that are of middle size: its percentiles 53 to 70, stretched to 100.
80000 0
200000 41.1765
1000000 100
