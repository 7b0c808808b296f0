"""WordNet's files, read a line at a time."""

import re

import numpy as np


def _records(content: bytes) -> list[str]:
    return [line for line in content.decode().split("\n") if line[:1] > " "]


def parse_data(content: bytes, pos: int) -> tuple[bytes, np.ndarray, np.ndarray, np.ndarray]:
    texts, lines, name_ids, links = [], [], [], []
    for record in _records(content):
        head, _, gloss = record.partition("| ")
        offset, category, kind, count, *rest = head.split()
        n_names = int(count, 16)
        names, (count, *rest) = rest[: 2 * n_names], rest[2 * n_names :]
        n_links = int(count)
        for symbol, target, letter, words in zip(*[iter(rest[: 4 * n_links])] * 4, strict=True):
            address = int(target) * 256 + ord(letter.replace("s", "a"))
            links.append([int.from_bytes(symbol.ljust(2).encode()), address, int(words, 16)])
        frames = sum({1 << int(frame) for frame in rest[4 * n_links + 2 :: 3]})
        examples = [found.rstrip() for found in re.findall(r'"([^"]*)"?', gloss) if found.strip()]
        texts.append("\t".join(name.partition("(")[0].replace("_", " ") for name in names[::2]))
        texts += [gloss.partition('"')[0].rstrip(";:, \r"), *examples]
        name_ids += [int(number, 16) for number in names[1::2]]
        sizes = [n_names, 2 + len(examples), n_links]
        lines.append([int(offset) * 256 + pos, ord(kind), int(category), frames, *sizes])
    text = "".join(f"{line}\n" for line in texts).encode()
    return text, np.array(lines), np.array(name_ids), np.array(links).reshape(-1, 3)


def parse_index(content: bytes, pos: int) -> tuple[bytes, np.ndarray, np.ndarray]:
    rows = [record.split() for record in _records(content)]
    addresses = [int(offset) * 256 + pos for row in rows for offset in row[-int(row[2]) :]]
    text = "".join(f"{row[0]}\n" for row in rows).encode()
    return text, np.array([int(row[2]) for row in rows]), np.array(addresses)
