"""Parse a contrast such as `(mutant 1 + mutant-2)/2 - wild type`."""

import ast
import math
import re
from collections.abc import Sequence

from spotwise.errors import SpotwiseError

_NUMBER = r"(?:\d+\.?\d*|\.\d+)"
_MAX_TOKENS = 800
_CONSTANT = ""

_Terms = dict[str, float]


def parse_contrast(text: str, samples: Sequence[str]) -> dict[str, float]:
    """Each sample's coefficient. They add up to 0, or are one sample or an average of samples.

    The longest name that fits is taken, so names need no quotes; quotes settle any doubt.

    Parameters
    ----------
    text
        The contrast.
    samples
        The names that it may use.
    """
    try:
        terms = _evaluate(ast.parse(_as_arithmetic(text, samples), mode="eval").body, samples)
    except (SyntaxError, ZeroDivisionError):
        raise SpotwiseError(
            f"the contrast `{text}` is not a sum of samples; write it like `A - B` or "
            "`(A + B)/2 - C`"
        ) from None
    terms = {name: value for name, value in terms.items() if abs(value) > 1e-12}
    if not terms or _CONSTANT in terms:
        raise SpotwiseError(f"the contrast `{text}` must compare samples, as `A - B` does")
    total = sum(terms.values())
    if abs(total) > 1e-9 and not (math.isclose(total, 1) and min(terms.values()) > 0):
        raise SpotwiseError(
            f"the two sides of the contrast `{text}` do not balance; "
            "average the samples of a side, as in `(A + B)/2 - C`"
        )
    return terms


def describe_contrast(terms: dict[str, float], baseline: str) -> str:
    """The contrast in words, such as `A over B`.

    Parameters
    ----------
    terms
        From `parse_contrast`.
    baseline
        What a contrast with one side only is compared with.
    """

    def side(sign: int) -> str:
        sizes = {name: value * sign for name, value in terms.items() if value * sign > 0}
        words = [name if size == 1 else f"{size:.3g} * {name}" for name, size in sizes.items()]
        return words[0] if len(words) == 1 else f"({' + '.join(words)})" if words else baseline

    return f"{side(1)} over {side(-1)}"


def _as_arithmetic(text: str, samples: Sequence[str]) -> str:
    """The contrast with sample number N written as `sN`."""
    names = "|".join(map(re.escape, sorted(samples, key=len, reverse=True)))
    token = re.compile(
        rf"""(?P<quote>["'`])(?P<quoted>{names})(?P=quote)|(?P<factor>{_NUMBER})(?=\s*\*)"""
        rf"|/\s*(?P<divisor>{_NUMBER})|(?P<name>{names})(?![\w.])"
        rf"|(?P<number>{_NUMBER})(?![\w.])|[-+*/()]"
    )
    words: list[str] = []
    rest = text.strip()
    while rest:
        if len(words) > _MAX_TOKENS:
            raise SpotwiseError(f"a contrast may have {_MAX_TOKENS} names, numbers and signs")
        if not (found := token.match(rest)):
            known = ", ".join(f"`{name}`" for name in samples)
            raise SpotwiseError(
                f"the contrast `{text}` names no known sample at `{rest}`; the samples are {known}"
            )
        name = found["quoted"] or found["name"]
        words.append(f"s{samples.index(name)}" if name else found[0])
        rest = rest[found.end() :].lstrip()
    return " ".join(words)


def _evaluate(node: ast.expr, samples: Sequence[str]) -> _Terms:
    match node:
        case ast.Name(id=name):
            return {samples[int(name[1:])]: 1.0}
        case ast.Constant(value=int() | float() as number):
            return {_CONSTANT: float(number)}
        case ast.UnaryOp(op=sign, operand=operand):
            return _times(_evaluate(operand, samples), -1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(op=operator):
            left, right = _evaluate(node.left, samples), _evaluate(node.right, samples)
            if isinstance(operator, ast.Add | ast.Sub):
                right = _times(right, -1 if isinstance(operator, ast.Sub) else 1)
                return {name: left.get(name, 0) + right.get(name, 0) for name in left | right}
            if isinstance(operator, ast.Mult) and set(left) == {_CONSTANT}:
                return _times(right, left[_CONSTANT])
            if set(right) == {_CONSTANT}:
                factor = right[_CONSTANT]
                return _times(left, factor if isinstance(operator, ast.Mult) else 1 / factor)
    raise SyntaxError


def _times(terms: _Terms, factor: float) -> _Terms:
    return {name: value * factor for name, value in terms.items()}
