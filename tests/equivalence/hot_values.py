"""Claims about the keys, made without a look at the rows. However wrong, none may change an answer."""

# Of every kind for every column, and some that no column can hold.
_LITERALS = ["0", "1", "2", "3"] * 4 + ["-1", "1.5", "2.0", "'1'", "'01'", "'2.0'", "''", "'x'", "9" * 20]


def _names(table):
    return [f"{table.name}.{name}" for name, _ in table.columns]


def listing(chance, groups):
    """As in a comment or `unskew.hot`. A group has the columns of one table, or of one side of a join."""
    terms = []
    for names in groups:
        if len(names) > 1 and chance.random() < 0.4:
            terms += [
                " AND ".join(f"{name} = {chance.choice(_LITERALS)}" for name in chance.sample(names, 2))
            ]
        terms += [f"{chance.choice(names)} IN ({', '.join(chance.sample(_LITERALS, 3))})"]
    return " OR ".join(terms)


def setting(chance, tables):
    return listing(chance, [_names(table) for table in tables])


def profile(chance, tables):
    entries = ["VERSION 1"]
    for table in tables:
        keys = [[name] for name in _names(table)] + [chance.sample(_names(table), 2) for _ in range(3)]
        for key in chance.sample(keys, 3):
            values = ", ".join(f"({', '.join(chance.choices(_LITERALS, k=len(key)))})" for _ in range(3))
            entries.append(f"KEY ({', '.join(key)}) ROWS 100 NULLS {chance.choice([0, 50])} HOT {values}")
    return "".join(f"{entry};\n" for entry in entries)
