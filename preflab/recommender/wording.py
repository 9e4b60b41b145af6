"""What every recommendation says about itself."""

CONFIDENCE = (
    "Confidence is the probability that the treatment is best on average for patients with similar "
    "preferences. It is not the chance that it is best for this one patient."
)
DECLINED = "No recommendation is made where too few similar patients have outcomes."
ATYPICAL = (
    "These answers resemble no phenotype in the study, so its patients are no guide. Check that "
    "the pairs and the scale were understood."
)
SCREENING = (
    "No treatment was recommended to patients who gave every pair the same rating, or whose "
    "ratings lay too far from every phenotype by Mahalanobis distance."
)


def research_only(randomised: bool) -> str:
    text = "A research tool, not clinical advice. The method has been tested only on simulated data"
    doubt = (
        ", and unless treatment was randomised, differences in satisfaction may have other causes"
    )
    return f"{text}{'' if randomised else doubt}."
