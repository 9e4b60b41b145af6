"""Response scales that are known by their whole answers, since a word of them would mislead.

Each runs from its lowest answer. Answers between bars stand at the same place.
"""

WHOLE_WORDINGS = (
    "did not apply to me at all|does not apply to me at all, "
    "applied to me to some degree|applied to me to some degree or some of the time, "
    "applied to me to a considerable degree"
    "|applied to me to a considerable degree or a good part of time"
    "|applied to me to a considerable degree or a good part of the time, "
    "applied to me very much|applied to me very much or most of the time",
    "rarely or none of the time, some or a little of the time, "
    "occasionally or a moderate amount of time|occasionally or a moderate amount of the time, "
    "most or all of the time|all of the time",
    "not at all, no more than usual, rather more than usual, much more than usual",
    "better than usual|more so than usual|more than usual, same as usual|about the same as usual, "
    "less than usual|less so than usual|less useful than usual|less able than usual, "
    "much less than usual|much less useful|much less capable|much less able",
    "not true|not at all true|not true at all, hardly true|barely true|rarely true, "
    "somewhat true|sometimes true, moderately true, often true|mostly true, very true, "
    "certainly true|exactly true|completely true|true nearly all the time"
    "|true nearly all of the time",
    "definitely false, mostly false, mostly true, definitely true",
    "never|not during the past month, a few times a year|a few times a year or less, "
    "less than once a month, once a month|once a month or less, a few times a month, "
    "less than once a week, once a week|once or twice a week, "
    "a few times a week|several times a week|three or more times a week, every day|everyday|daily",
    # Spanish and Portuguese
    "totalmente en desacuerdo|completamente en desacuerdo, muy en desacuerdo, en desacuerdo, "
    "algo en desacuerdo, ni de acuerdo ni en desacuerdo|ni en desacuerdo ni de acuerdo|neutral"
    "|neutro|indiferente|indeciso, algo de acuerdo, de acuerdo, muy de acuerdo, "
    "totalmente de acuerdo|completamente de acuerdo",
    "discordo totalmente|discordo fortemente, discordo, discordo parcialmente, "
    "neutro|indiferente|nem concordo nem discordo|não concordo nem discordo"
    "|nem discordo nem concordo, concordo parcialmente, concordo, "
    "concordo totalmente|concordo fortemente",
    "nunca, casi nunca|quase nunca, rara vez|raramente|pocas veces|poucas vezes, "
    "a veces|algunas veces|de vez en cuando|às vezes|algumas vezes, "
    "a menudo|frecuentemente|con frecuencia|muchas veces|frequentemente|muitas vezes, "
    "muy a menudo|muy frecuentemente|muito frequentemente, casi siempre|quase sempre, "
    "siempre|sempre",
    "nunca|ningún día|para nada|nenhuma vez|nenhum dia, varios días, "
    "más de la mitad de los días|mais da metade dos dias, casi todos los días|quase todos os dias",
    "nada, muy poco|muito pouco, poco|un poco|pouco|um pouco, "
    "algo|regular|moderadamente|mais ou menos, bastante, mucho|muito, "
    "muchísimo|extremadamente|extremamente",
    # French and Italian
    "pas du tout d'accord, pas d'accord, plutôt pas d'accord, neutre"
    "|ni d'accord ni pas d'accord|ni en désaccord ni d'accord, plutôt d'accord, d'accord, "
    "tout à fait d'accord",
    "jamais, presque jamais, rarement, parfois|quelquefois|plusieurs jours, "
    "assez souvent|plus de la moitié des jours|plus de la moitié du temps, souvent, très souvent, "
    "presque toujours|presque tous les jours, toujours",
    "pas du tout, un peu, moyennement|modérément|assez, beaucoup, extrêmement|énormément",
    "mai, quasi mai, raramente, a volte|qualche volta|talvolta, spesso, molto spesso, "
    "quasi sempre, sempre",
    "per niente|per nulla, poco|un po', abbastanza, molto, moltissimo",
    # German, Dutch and Swedish
    "stimme überhaupt nicht zu|stimme gar nicht zu|trifft überhaupt nicht zu|trifft gar nicht zu, "
    "stimme nicht zu|trifft nicht zu, stimme eher nicht zu|trifft eher nicht zu, "
    "teils teils|weder noch|neutral, stimme eher zu|trifft eher zu, stimme zu|trifft zu, "
    "stimme voll zu|stimme voll und ganz zu|trifft voll zu|trifft voll und ganz zu",
    "nie|niemals|überhaupt nicht, fast nie, selten, manchmal|gelegentlich|an einzelnen tagen, "
    "ziemlich oft|an mehr als der hälfte der tage, oft|häufig, sehr oft|sehr häufig|meistens, "
    "fast immer|beinahe jeden tag, immer",
    "helemaal oneens|helemaal mee oneens|zeer oneens, oneens|mee oneens, neutraal, eens|mee eens, "
    "helemaal eens|helemaal mee eens|zeer eens",
    "nooit, bijna nooit, zelden, soms, regelmatig, vaak, heel vaak|zeer vaak|meestal, "
    "bijna altijd, altijd",
    "aldrig, nästan aldrig, sällan, ibland, ofta, mycket ofta, nästan alltid, alltid",
    # Indonesian
    "sangat tidak setuju, tidak setuju, kurang setuju, netral|ragu ragu, setuju, sangat setuju",
    "tidak pernah, hampir tidak pernah, jarang, kadang kadang, cukup sering, sering, "
    "sangat sering, hampir selalu, selalu",
)
