"""What every recommendation says about itself."""

RESEARCH_ONLY = (
    "A research tool, not clinical advice. The method has been tested only on simulated data, and "
    "unless treatment was randomised, differences in satisfaction may have other causes."
)
CONFIDENCE = (
    "Confidence is the probability that the treatment is best on average for patients with similar "
    "preferences. It is not the chance that it is best for this one patient."
)
DECLINED = "No recommendation is made where too few similar patients have outcomes."
SHAOIBI = (
    "Shaoibi A, Neelon B, Lenert LA. Shared decision making: from decision science to data "
    "science. Med Decis Making. 2020;40(3):254–265."
)
VEHTARI = (
    "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner PC. Rank-normalization, folding, and "
    "localization: an improved R-hat for assessing convergence of MCMC. Bayesian Anal. "
    "2021;16(2):667–718."
)
