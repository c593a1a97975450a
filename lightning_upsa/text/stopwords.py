"""English words that say little about a sentence's topic."""

_GROUPS = (
    "a an the this that these those some any each every all both either neither another other others such same own",
    "i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers",
    "herself it its itself they them their theirs themselves one ones someone somebody something anyone anybody",
    "anything everyone everybody everything anywhere somewhere everywhere somehow",
    "what which who whom whose when where why how whether whatever whenever wherever whoever",
    "am is are was were be been being do does did doing done have has had having 's 'm 're 've 'll 'd",
    "can could may might must shall should will would ought",
    "about above across after against along among around as at before behind below beside besides between beyond by",
    "down during except for from in inside into like near of off on onto out outside over per since through",
    "throughout to toward towards under until up upon via with within",
    "and or but so yet because although though if unless while whereas than then thus therefore however also else",
    "here there now just very too quite rather really actually exactly even ever still already again only almost",
    "more most less least much many few several enough well please etc etc. vs vs.",
    "get gets getting got go goes going gone way ways best better possible know use used using want need try tell say",
    "take taken come become seem look let think help",
)
STOPWORDS = frozenset(" ".join(_GROUPS).split())
"""Negations are not here: a keyword has to survive a search, and so should they."""
