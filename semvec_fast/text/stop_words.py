"""English function words: articles, pronouns, prepositions, conjunctions and auxiliaries."""

_WORDS = """
a an the this that these those each every either neither some any no all both few many much more
most other another such own same several
i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself
she her hers herself it its itself they them their theirs themselves who whom whose which what
whoever whatever whichever anyone anybody anything someone somebody something everyone everybody
everything nobody nothing none
about above across after against along among around as at before behind below beneath beside
besides between beyond by despite down during except for from in inside into of off on onto out
outside over per since through throughout till to toward towards under until up upon via with
within without
and or but nor so yet if unless because although though while whereas whether than then thus hence
therefore however when whenever where wherever why how here there
am is are was were be been being have has had having do does did doing can cannot could may might
must shall should will would ought
not also only just very too again ever even else
"""
_NEGATED = """
ain aren can couldn didn doesn don hadn hasn haven isn mightn mustn needn shan shouldn wasn weren
won wouldn
"""
_CLITICS = "s d ll m re ve"  # what is left of it's, I'd, we'll, I'm, you're and they've

ENGLISH = (*_WORDS.split(), *_CLITICS.split(), *(f"{stem}'t" for stem in _NEGATED.split()))
