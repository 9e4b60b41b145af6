"""The sources that methods paragraphs cite, each written once."""

ANDRICH_MARAIS = "Andrich D, Marais I. A Course in Rasch Measurement Theory. Springer; 2019."
BAKK_KUHA = (
    "Bakk Z, Kuha J. Two-step estimation of models between latent classes and external variables. "
    "Psychometrika. 2018;83(4):871–892."
)
BAKK_TEKLE = (
    "Bakk Z, Tekle FB, Vermunt JK. Estimating the association between latent class membership and "
    "external variables using bias-adjusted three-step approaches. Sociol Methodol. "
    "2013;43(1):272–311."
)
BEGGS = (
    "Beggs S, Cardell S, Hausman J. Assessing the potential demand for electric cars. J Econom. "
    "1981;17(1):1–19."
)
BRAZELL = (
    "Brazell JD, Diener CG, Karniouchina E, Moore WL, Séverin V, Uldry PF. The no-choice option "
    "and dual response choice designs. Mark Lett. 2006;17(4):255–268."
)
FAIRCHILD = (
    "Fairchild AO, Reed SD, Gonzalez JM. Method for calculating the simultaneous maximum "
    "acceptable risk threshold (SMART) from discrete-choice experiment benefit-risk studies. Med "
    "Decis Making. 2023;43(2):227–238."
)
FERRARI_CRIBARI_NETO = (
    "Ferrari S, Cribari-Neto F. Beta regression for modelling rates and proportions. "
    "Journal of Applied Statistics. 2004;31(7):799-815."
)
BESAG_CLIFFORD = (
    "Besag J, Clifford P. Sequential Monte Carlo p-values. Biometrika. 1991;78(2):301–304."
)
MCLACHLAN = (
    "McLachlan GJ. On bootstrapping the likelihood ratio test statistic for the number of "
    "components in a normal mixture. Applied Statistics. 1987;36(3):318–324."
)
GOODMAN = (
    "Goodman LA. Exploratory latent structure analysis using both identifiable and "
    "unidentifiable models. Biometrika. 1974;61(2):215–231."
)
GRAY = (
    "Gray AM, Rivero-Arias O, Clarke PM. Estimating the association between SF-12 "
    "responses and EQ-5D utility values by response mapping. Medical Decision Making. "
    "2006;26(1):18-29."
)
GREENE_HENSHER = (
    "Greene WH, Hensher DA. A latent class model for discrete choice analysis: contrasts with "
    "mixed logit. Transp Res B. 2003;37(8):681–698."
)
GREENE_HENSHER_RANDOM = (
    "Greene WH, Hensher DA. Revealing additional dimensions of preference heterogeneity in a "
    "latent class mixed multinomial logit model. Appl Econ. 2013;45(14):1897–1902."
)
HAUSMAN_RUUD = (
    "Hausman JA, Ruud PA. Specifying and testing econometric models for rank-ordered data. J "
    "Econom. 1987;34(1–2):83–104."
)
HAUBER = (
    "Hauber AB, González JM, Groothuis-Oudshoorn CGM, et al. Statistical methods for the analysis "
    "of discrete choice experiments: a report of the ISPOR Conjoint Analysis Good Research "
    "Practices Task Force. Value Health. 2016;19(4):300–315."
)
HAUBER_COULTER = (
    "Hauber B, Coulter J. Using the threshold technique to elicit patient preferences: an "
    "introduction to the method and an overview of existing empirical applications. Appl Health "
    "Econ Health Policy. 2019. doi:10.1007/s40258-019-00521-3."
)
HERNANDEZ_ALAVA = (
    "Hernández Alava M, Wailoo AJ, Ara R. Tails from the Peak District: adjusted limited "
    "dependent variable mixture models of EQ-5D questionnaire health state utility values. Value "
    "in Health. 2012;15(3):550-561."
)
HOLE = (
    "Hole AR. A discrete choice model with endogenous attribute attendance. Econ Lett. "
    "2011;110(3):203–205."
)
HOLM = (
    "Holm S. A simple sequentially rejective multiple test procedure. Scand J Stat. "
    "1979;6(2):65–70."
)
HUANG = (
    "Huang IC, Frangakis C, Atkinson MJ, Willke RJ, Leite WL, Vogel WB, Wu AW. Addressing ceiling "
    "effects in health status measures: a comparison of techniques applied to measures for people "
    "with HIV disease. Health Services Research. 2008;43(1):327-339."
)
HUANG_WAND = (
    "Huang A, Wand MP. Simple marginally noninformative prior distributions for covariance "
    "matrices. Bayesian Anal. 2013;8(2):439–452."
)
HUBERT_ARABIE = "Hubert L, Arabie P. Comparing partitions. J Classif. 1985;2(1):193–218."
HUBER_ZWERINA = (
    "Huber J, Zwerina K. The importance of utility balance in efficient choice designs. "
    "Journal of Marketing Research. 1996;33:307–317."
)
JOHNSON = (
    "Johnson FR, Yang JC, Reed SD. The internal validity of discrete choice experiment data: a "
    "testing tool for quantitative assessments. Value in Health. 2019;22(2):157-160."
)
KRINSKY_ROBB = (
    "Krinsky I, Robb AL. On approximating the statistical properties of elasticities. Rev Econ "
    "Stat. 1986;68(4):715–719."
)
LAHDELMA = (
    "Lahdelma R, Salminen P. SMAA-2: stochastic multicriteria acceptability analysis for group "
    "decision making. Oper Res. 2001;49(3):444–454."
)
LOUVIERE = (
    "Louviere JJ, Flynn TN, Marley AAJ. Best-Worst Scaling: Theory, Methods and Applications. "
    "Cambridge: Cambridge University Press; 2015."
)
MAGIDSON_VERMUNT = (
    "Magidson J, Vermunt JK. Removing the scale factor confound in multinomial logit choice "
    "models to obtain better estimates of preference. In: Proceedings of the Sawtooth Software "
    "Conference; 2007:139–154."
)
MCFADDEN = (
    "McFadden D. Conditional logit analysis of qualitative choice behavior. In: Zarembka P, ed. "
    "Frontiers in Econometrics. New York: Academic Press; 1974:105–142."
)
MCFADDEN_NESTED = (
    "McFadden D. Modelling the choice of residential location. In: Karlqvist A, Lundqvist L, "
    "Snickars F, Weibull J, editors. Spatial Interaction Theory and Planning Models. "
    "North-Holland; 1978. p. 75–96."
)
MCTAGGART_COWAN = (
    "McTaggart-Cowan HM, Brazier JE, Tsuchiya A. Clustering Rasch results: a novel method for"
    " developing rheumatoid arthritis states for use in valuation studies. Value in Health. "
    "2010;13:787–795."
)
MEYER_NACHTSHEIM = (
    "Meyer RK, Nachtsheim CJ. The coordinate-exchange algorithm for constructing exact "
    "optimal experimental designs. Technometrics. 1995;37:60–69."
)
POWELL = (
    "Powell JL. Least absolute deviations estimation for the censored regression model. "
    "Journal of Econometrics. 1984;25(3):303-325."
)
PAN_WALL = (
    "Pan W, Wall MM. Small-sample adjustments in using the sandwich variance estimator in "
    "generalized estimating equations. Stat Med. 2002;21(10):1429–1441."
)
LANDIS = (
    "Landis JR, Heyman ER, Koch GG. Average partial association in three-way contingency tables: "
    "a review and discussion of alternative tests. Int Stat Rev. 1978;46(3):237–254."
)
RAO_SCOTT = (
    "Rao JNK, Scott AJ. On chi-squared tests for multiway contingency tables with cell "
    "proportions estimated from survey data. Ann Stat. 1984;12(1):46–60."
)
REVELT_TRAIN = (
    "Revelt D, Train K. Mixed logit with repeated choices: households' choices of appliance "
    "efficiency level. Rev Econ Stat. 1998;80(4):647–657."
)
ROSSI = (
    "Rossi PE, Allenby GM, McCulloch R. Bayesian Statistics and Marketing. Chichester: Wiley; 2005."
)
ROUSSEEUW = (
    "Rousseeuw PJ. Silhouettes: a graphical aid to the interpretation and validation of cluster "
    "analysis. J Comput Appl Math. 1987;20:53–65."
)
SCARPA = (
    "Scarpa R, Gilbride TJ, Campbell D, Hensher DA. Modelling attribute non-attendance in choice "
    "experiments for rural landscape valuation. Eur Rev Agric Econ. 2009;36(2):151–174."
)
SHAOIBI = (
    "Shaoibi A, Neelon B, Lenert LA. Shared decision making: from decision science to data "
    "science. Med Decis Making. 2020;40(3):254–265."
)
SWAIT_LOUVIERE = (
    "Swait J, Louviere J. The role of the scale parameter in the estimation and comparison of "
    "multinomial logit models. J Mark Res. 1993;30(3):305–314."
)
TERVONEN = (
    "Tervonen T, Pignatti F, Postmus D. From individual to population preferences: comparison of "
    "discrete choice and Dirichlet models for treatment benefit-risk tradeoffs. Med Decis Making. "
    "2019;39(7):879–885."
)
VEHTARI = (
    "Vehtari A, Gelman A, Simpson D, Carpenter B, Bürkner PC. Rank-normalization, folding, and "
    "localization: an improved R-hat for assessing convergence of MCMC. Bayesian Anal. "
    "2021;16(2):667–718."
)
TRAIN_WEEKS = (
    "Train K, Weeks M. Discrete choice models in preference space and willingness-to-pay space. "
    "In: Scarpa R, Alberini A, editors. Applications of Simulation Methods in Environmental and "
    "Resource Economics. Dordrecht: Springer; 2005. p. 1–16."
)
VERMUNT_MAGIDSON = (
    "Vermunt JK, Magidson J. Technical Guide for Latent GOLD Choice 4.0: Basic and Advanced. "
    "Belmont, MA: Statistical Innovations; 2005."
)
BANSBACK = (
    "Bansback N, Brazier J, Tsuchiya A, Anis A. Using a discrete choice experiment to estimate "
    "health state utility values. J Health Econ. 2012;31(1):306–318."
)
JONKER = (
    "Jonker MF, Donkers B, de Bekker-Grob EW, Stolk EA. Advocating a paradigm shift in "
    "health-state valuations: the estimation of time-preference corrected QALY tariffs. Value "
    "Health. 2018;21(8):993–1001."
)
RAMOS_GONI = (
    "Ramos-Goñi JM, Pinto-Prades JL, Oppe M, Cabasés JM, Serrano-Aguilar P, Rivero-Arias O. "
    "Valuation and modeling of EQ-5D-5L health states using a hybrid approach. Med Care. "
    "2017;55(7):e51–e58."
)
RAND_HENDRIKSEN = (
    "Rand-Hendriksen K, Ramos-Goñi JM, Augestad LA, Luo N. Less is more: cross-validation testing "
    "of simplified nonlinear regression model specifications for EQ-5D-5L health state values. "
    "Value Health. 2017;20(7):945–952."
)
ROWEN = (
    "Rowen D, Brazier J, van Hout B. A comparison of methods for converting DCE values onto the "
    "full health-dead QALY scale. Med Decis Making. 2015;35(3):328–340."
)
TOBIN = (
    "Tobin J. Estimation of relationships for limited dependent variables. Econometrica. "
    "1958;26(1):24–36."
)
CREATE = (
    "Xie F, Pickard AS, Krabbe PFM, et al. A checklist for reporting valuation studies of "
    "multi-attribute utility-based instruments (CREATE). Pharmacoeconomics. 2015;33(8):867–877."
)
BRIDGES = (
    "Bridges JFP, Hauber AB, Marshall D, et al. Conjoint analysis applications in health: a "
    "checklist. Value Health. 2011;14(4):403–413."
)
DE_BEKKER_GROB = (
    "de Bekker-Grob EW, Donkers B, Jonker MF, Stolk EA. Sample size requirements for "
    "discrete-choice experiments in healthcare: a practical guide. Patient. 2015;8(5):373–384."
)
DIRECT = (
    "Ride J, Goranitis I, Meng Y, LaBond C, Lancsar E. A reporting checklist for discrete choice "
    "experiments in health: the DIRECT checklist. Pharmacoeconomics. 2024;42(10):1161–1175."
)
MAPS = (
    "Petrou S, Rivero-Arias O, Dakin H, et al. Preferred reporting items for studies mapping onto "
    "preference-based outcome measures: the MAPS statement. Pharmacoeconomics. 2015;33(10):985–991."
)
RULER = (
    "Mallinson T, Kozlowski AJ, Johnston MV, et al. Rasch Reporting Guideline for Rehabilitation "
    "Research (RULER): the RULER statement. Arch Phys Med Rehabil. 2022;103(7):1477–1486."
)
BLIEMER_ROSE = (
    "Bliemer MCJ, Rose JM. Construction of experimental designs for mixed logit models allowing "
    "for correlation across choice observations. Transp Res B. 2010;44(6):720–734."
)
SCARPA_ROSE = (
    "Scarpa R, Rose JM. Design efficiency for non-market valuation with choice modelling: how to "
    "measure it, what to report and why. Aust J Agric Resour Econ. 2008;52(3):253–282."
)
SCHWARZ = "Schwarz G. Estimating the dimension of a model. Ann Stat. 1978;6(2):461–464."
WHITE = (
    "White H. Maximum likelihood estimation of misspecified models. Econometrica. 1982;50(1):1–25."
)
