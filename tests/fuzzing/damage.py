"""What happens to bytes."""

import re

_BYTES = [b"\0", b"\xff", b"\x7f", b"\x80", b'"', b",", b";", b"\t", b"\r", b"\n", b"\xef\xbb\xbf", b"\xff\xff\xff\x7f"]
_NUMBERS = [b"", b"0", b"-1", b"1", b"7", b"255", b"65536", b"1048576", b"2147483648", b"1e999", b"9" * 20]


def damaged(chance, content, *, keep_length=False):
    """With a few changes. `keep_length` leaves the offsets of a binary format sound, so that its parser goes on."""
    content = bytearray(content)
    for _ in range(chance.choice([1, 1, 1, 2, 4])):
        if not content:
            break
        at, length = chance.randrange(len(content)), chance.choice([1, 2, 4, 30])
        match chance.randrange(3 if keep_length else 8):
            case 0:
                content[at] ^= 1 << chance.randrange(8)
            case 1:
                new = chance.choice(_BYTES)[: len(content) - at]
                content[at : at + len(new)] = new
            case 2:
                content[at] = chance.randrange(256)
            case 3:
                content[at:at] = chance.choice(_BYTES)
            case 4:
                del content[at : chance.choice([at + length, None])]
            case 5:
                content[at:at] = content[at : at + length] * chance.choice([1, 3, 300])
            case _:
                if numbers := [number.span() for number in re.finditer(rb"\d+", content)]:
                    content[slice(*chance.choice(numbers))] = chance.choice(_NUMBERS)
    return bytes(content)
