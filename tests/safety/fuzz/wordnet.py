"""WordNet's files: a damaged database is refused, or answers, or names the damage when asked."""

import zipfile
from functools import partial

import semvec_fast as sv
from tests.safety.fuzz.mutation import damage
from tests.safety.isolation import attempt

LICENCE = "  1 The licence.\n"
FILES = {
    "data.noun": "00000020 05 n 01 animal 0 001 ~ 00000090 n 0000 | a living thing  \n"
    "00000090 05 n 02 goose 0 Wild_goose a 002 @ 00000020 n 0000 + 00000030 v 0101 | a bird; "
    '"geese honk"; "a wild goose flies fast"  \n'
    "00000150 18 n 01 goose 1 001 @i 00000020 n 0000 | a silly animal  \n",
    "data.verb": "00000030 32 v 02 honk 0 goose 0 002 + 00000090 n 0201 @ 00000070 v 0000 "
    '02 + 01 00 + 08 02 | cry like a bird; "they honk"  \n'
    "00000070 38 v 01 fly 0 000 01 + 02 00 | move through air  \n",
    "data.adj": "00000040 00 a 01 fast(a) 0 001 & 00000080 s 0000 | quick  \n"
    '00000080 00 s 01 wild(p) 0 001 & 00000040 a 0000 | not tame; "a wild animal"  \n',
    "data.adv": "00000050 02 r 01 fast 0 001 \\ 00000040 a 0101 | quickly  \n",
    "index.noun": "animal n 1 1 ~ 1 0 00000020  \ngoose n 2 2 @ + 2 1 00000090 00000150  \n"
    "wild_goose n 1 1 @ 1 0 00000090  \n",
    "index.verb": "fly v 1 0 1 0 00000070  \ngoose v 1 1 + 1 0 00000030  \n"
    "honk v 1 1 @ 1 0 00000030  \n",
    "index.adj": "fast a 1 1 & 1 0 00000040  \nwild a 1 1 & 1 0 00000080  \n",
    "index.adv": "fast r 1 1 \\ 1 0 00000050  \n",
    "noun.exc": "geese goose\n",
    "verb.exc": "flew fly\nflies fly\n",
    "adj.exc": "wilder wild\n",
    "adv.exc": "faster fast\n",
    "cntlist.rev": "goose%1:05:00:: 1 7\nwild%5:00:00:fast(a):00 1 2\n",
}
SENTENCE = ["the", "wilder", "geese", "flew", "fast", "and", "honk", "at", "an", "animal"]
_PIECES = [b'"', b"|", b"(", b"+", b"@", b"s", b"ff", b"_", b"00000020", b"00000080", b"0909"]
_FAVOURED = [name for name in FILES if name.startswith(("data", "index"))] * 3 + list(FILES)


def check(random, folder):
    files = {
        name: (LICENCE * name.startswith(("data", "index")) + text).encode()
        for name, text in FILES.items()
    }
    is_whole = random.random() < 0.02
    for name in random.choices(_FAVOURED, k=0 if is_whole else random.choice([1, 1, 1, 2])):
        files[name] = damage(random, files[name], _PIECES)
    place = folder / "wordnet.zip"
    with zipfile.ZipFile(place, "w", random.choice([0, zipfile.ZIP_DEFLATED])) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, archive.compression)
    if not is_whole and random.random() < 0.05:
        place.write_bytes(damage(random, place.read_bytes()))
    allowed = () if is_whole else (ValueError, FileNotFoundError)
    if (wordnet := attempt(lambda: sv.WordNet(place), allowed)) is not None:
        attempt(partial(ask, wordnet), allowed)
        lesk = sv.Lesk(wordnet, simplified=random.random() < 0.3, n_jobs=1)
        attempt(lambda: [c and c.key for c in lesk.disambiguate_all(SENTENCE)], allowed)


def ask(wordnet):
    senses = [sense for word in SENTENCE for sense in wordnet.senses(word)]
    for sense in senses:
        assert sense.frequency >= 0
        assert 0 <= wordnet.similarity(sense, senses[0]) <= 1
        for relation in ("hypernym", "derivation", "similar", "pertainym"):
            wordnet.related(sense, relation)
