"""What English words are worth before a collection is large enough to tell."""

FUNCTION_WORDS = """
a about above across after again against all almost along already also although always am among an and
another any anybody anyone anything are around as at be because been before behind being below beside
besides between both but by can cannot could did do does doing done down during e each eg either else enough
etc even ever every everybody everyone everything few for from further g had has have having he hence her
here him his how however i ie if in inside instead into is it its itself just least less let ll many may me
might more most much must my neither never no nobody none nor not nothing now of off often on once one only
onto or other others otherwise our ours ourselves out over per quite rather re s same several shall she
should since so some somebody someone something still such t than that the their theirs them themselves then
there therefore these they this those though through thus to too under unless until up upon us ve versus
very via vs was we well were what whatever when whenever where whether which whichever while who whoever
whom whose why will with within without would yes yet you your don doesn didn isn aren wasn weren won wouldn
couldn shouldn hasn haven
"""

# Any record holds these, whatever it decides.
RECORD_WORDS = "adopt choose chose chosen decide tbd todo use"

EVERYDAY_WORDS = """
ability able accepted achieve actual add additional address affect agree allow alternative amount appear
application apply approach appropriate ask assume available avoid aware bad base basic become begin benefit
best better big bring call case cause certain change choice clear code come common complete complex
complexity con concern cons consequence consider consistent contain context continue correct cost cover
create current day deal deciders decision default define depend describe detail developer development
different difficult direct driver drop due early ease easier easily easy effect effort enable end ensure
especially example exist expect experience extra fact fail familiar far feature feel find first fit fix
follow found full future gain general get give given go goal good great grow hand handle happen hard help
high hold idea impact implement implementation important improve include increase information introduce
issue keep kind know known large last later lead learn leave like likely limit little live long look lose
lot low made main maintain maintenance make manage matter mean meet miss move multiple necessary need
negative new next number offer old option order outcome own part particular people person pick place point
popular positive possible potential prefer present prevent previous pro probably problem process produce
project proper proposed pros provide purpose put question quick rationale read real reason reduce relate
relevant rely remain remove replace require requirement result right risk run say second see seem separate
set share show side similar simple simpler simply single small solution solve specific standard start
statement stay step stop suitable support sure switch system take team tell thing think third three time
today together tool try turn two understand update user usual various want way whole wide work write written
"""

# The first word of each group stands for the rest.
SYNONYMS = """
application app
authentication authn
authorization authz authorisation
configuration config
database db
dependency deps
directory folder dir subfolder subdirectory
documentation docs
environment env
identifier id
javascript js
kubernetes k8s
library lib
license licence
postgresql postgres
repository repo
specification spec
typescript ts
"""

NEGATIONS = """
abandon against avoid ban cannot deprecate disable disallow drop forbid instead neither never no nor not
prohibit rather reject remove replace retire revert stop t without
"""
