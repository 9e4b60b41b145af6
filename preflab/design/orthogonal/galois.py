"""Finite fields, Hadamard matrices and difference schemes: the parts of orthogonal arrays.

Hedayat, Sloane and Stufken (1999), Orthogonal Arrays, chapters 3, 6 and 7.
"""

from functools import cache
from itertools import product

import numpy as np

from preflab.core.record import Ints

# Difference schemes by (rows, levels), a word per column. Found by a clique search.
_SCHEMES = {
    (6, 3): ("000000 021012 010122 012210 001221 022101"),
    (12, 3): (
        "000000000000 020012121120 021001012221 010121022102 002200122111 012120110220 "
        "021210210102 011022220011 000102211212 022111202010 001221101022 012212001201"
    ),
    (10, 5): (
        "0000000000 0031413224 0410234321 0312102434 0123144203 0433021412 0224431130 "
        "0104312342 0341220143 0242343011"
    ),
    (12, 4): (
        "000000000000 012211300332 023130120321 021331203210 001203132231 011023221303 "
        "013320032112 032302321011 002123313120 030111232023 020232011133 033012113202"
    ),
}


def prime_power(number: int) -> tuple[int, int] | None:
    prime = next((p for p in range(2, number + 1) if number % p == 0), 0)
    power = next((n for n in range(1, number.bit_length() + 1) if prime**n == number), 0)
    return (prime, power) if prime and power else None


@cache
def addition(size: int) -> Ints:
    """The table of the field's additive group, or of the cyclic group if there is no field."""
    base, power = prime_power(size) or (size, 1)
    places = base ** np.arange(power)
    digits = np.arange(size)[:, None] // places % base
    return (digits[:, None] + digits) % base @ places


@cache
def multiplication(size: int) -> Ints:
    """The table of GF(size). An element's digits are the coefficients of a polynomial."""
    prime, power = prime_power(size) or (0, 0)
    places = prime ** np.arange(power)
    digits = np.arange(size)[:, None] // places % prime
    for remainder in product(range(prime), repeat=power):  # what x^power reduces to
        shifted = [digits]
        for _ in range(power - 1):
            last = shifted[-1]
            shifted.append(
                (np.pad(last[:, :-1], ((0, 0), (1, 0))) + last[:, -1:] * remainder) % prime
            )
        table = np.einsum("bi,iad->abd", digits, np.array(shifted)) % prime @ places
        if table[1:, 1:].all():  # no divisors of zero, so the polynomial is irreducible
            return table
    raise ValueError(f"There is no field of {size} elements")


@cache
def hadamard(order: int) -> Ints | None:
    """A matrix of 0 for plus and 1 for minus whose first row and column are 0, if one is known."""
    if order <= 2:
        return np.array([[0, 0], [0, 1]])[:order, :order]
    if order % 4:
        return None
    if (half := hadamard(order // 2)) is not None:
        return np.block([[half, half], [half, 1 - half]])
    if prime_power(order - 1):
        signs = _conference(order - 1, -1) + np.eye(order, dtype=int)
    elif prime_power(order // 2 - 1) and order % 8 == 4:
        signs = np.kron(_conference(order // 2 - 1, 1), [[1, 1], [1, -1]])
        signs = signs + np.kron(np.eye(order // 2, dtype=int), [[1, -1], [-1, -1]])
    else:
        return None
    signs = signs * signs[:, :1]
    return (signs * signs[:1] < 0).astype(int)


def _conference(size: int, first_column: int) -> Ints:
    """Paley's matrix: whether each difference of two elements is a square."""
    character = np.where(np.isin(np.arange(size), np.diag(multiplication(size))), 1, -1)
    character[0] = 0
    matrix = np.ones((size + 1, size + 1), dtype=int)
    matrix[1:, 1:] = character[addition(size)[:, addition(size).argmin(axis=1)]]
    matrix[1:, 0], matrix[0, 0] = first_column, 0
    return matrix


@cache
def difference_scheme(rows: int, levels: int) -> Ints:
    """The widest known matrix in which any two columns differ by each element equally often."""
    found = [np.zeros((rows, 1), dtype=int)]
    if rows % levels:
        return found[0]
    field, own = prime_power(rows), prime_power(levels)
    if field and own:
        return multiplication(rows) % levels
    if levels == 2 and (matrix := hadamard(rows)) is not None:
        return matrix
    if words := _SCHEMES.get((rows, levels)):
        return np.array([list(map(int, word)) for word in words.split()]).T
    if rows == levels:
        return np.outer(np.arange(rows), [0, 1])
    for factor in (f for f in range(2, rows) if rows % f == 0):
        left, right = difference_scheme(factor, levels), difference_scheme(rows // factor, levels)
        found.append(addition(levels)[left[:, None, :, None], right[:, None]].reshape(rows, -1))
    return max(found, key=lambda scheme: scheme.shape[1])
