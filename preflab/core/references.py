"""The sources that this family's methods paragraphs cite."""

TERVONEN = (
    "Tervonen T, Pignatti F, Postmus D. From individual to population preferences: comparison of "
    "discrete choice and Dirichlet models for treatment benefit-risk tradeoffs. Med Decis Making. "
    "2019;39(7):879–885."
)
KRINSKY_ROBB = (
    "Krinsky I, Robb AL. On approximating the statistical properties of elasticities. Rev Econ "
    "Stat. 1986;68(4):715–719."
)
FAIRCHILD = (
    "Fairchild AO, Reed SD, Gonzalez JM. Method for calculating the simultaneous maximum "
    "acceptable risk threshold (SMART) from discrete-choice experiment benefit-risk studies. Med "
    "Decis Making. 2023;43(2):227–238."
)
LAHDELMA = (
    "Lahdelma R, Salminen P. SMAA-2: stochastic multicriteria acceptability analysis for group "
    "decision making. Oper Res. 2001;49(3):444–454."
)
