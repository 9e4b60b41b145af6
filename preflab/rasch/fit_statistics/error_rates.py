"""How often each of the verdict's tests may raise a false alarm, over all its items and groups.

Together they leave data that fit the model a clean verdict at least 9 times in 10.
"""

MISFIT_ALPHA = 0.015
DIF_ALPHA = 0.015
RATIO_TEST_ALPHA = 0.01
DIMENSION_ALPHA = 0.01
DEPENDENCE_ALPHA = 0.01
# For each level, one-sided. Sound levels have some width, so far fewer than this are flagged.
DISORDER_ALPHA = 0.025
