"""Statements that join two to eight tables, as sketches. SQL leaves none of their answers open."""

import re

from . import hot_values
from .expressions import CONSTANTS, Expressions, Source
from .sketch import around, listing, optional
from .tables import KINDS, WHOLE

# What is done with a query decides which of its labels matter, and so what a rule may do.
CREATE = "create table result as\n"
INSERT = "insert overwrite table result\n"

_OUTER_JOINS = ["right join", "right outer join", "full join", "full outer join", "full join"]
_HIDING_JOINS = ["left semi join", "left semi join", "left anti join"]
_JOINS = ["left join"] * 26 + ["left outer join"] * 4 + ["join"] * 4 + ["cross join", ","]
_LABELS = ["id", "k", "v", "a", "b", "c", "d", "x1__id"]


class Writer(Expressions):
    """Writes one statement. `hot_share` of its joins get a comment that names hot values."""

    def __init__(self, chance, tables, hot_share=0):
        super().__init__(chance, (chance.choice([0, 0, 0.2, 0.9]), chance.choice([0, 0.1, 0.2, 0.4])))
        self.tables = tables
        self.tables_left = self.pick([2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7, 8])
        self.hot_share = hot_share
        self.ctes = []

    def statement(self):
        query, _ = self.query(self.tables_left, is_top=True)
        ctes = listing(f"{name} as ({text})" for name, text, _ in self.ctes)
        ctes = optional(f"with {ctes}\n") if self.ctes else ""
        use = self.pick([None, None, CREATE, INSERT])
        return ctes + optional(use) + query if use == INSERT else optional(use or "") + ctes + query

    def stored(self):
        table = self.pick(self.tables)
        return table.name, [(name, KINDS[type_name]) for name, type_name in table.columns]

    def relation(self, size):
        """A table, a CTE or a subquery that reads `size` tables, and its columns."""
        if size == 1 and not self.happens(0.15):
            return self.pick(self.ctes)[::2] if self.ctes and self.happens(0.3) else self.stored()
        text, columns = self.query(size)
        if self.happens(0.3):
            self.ctes.append((f"c{len(self.ctes)}", text, columns))
            return self.ctes[-1][::2]
        return f"({text})", columns

    def sources(self, size, is_top=False):
        """The text of a FROM clause, and the sources that its SELECT can see."""
        relations = []
        while size:
            part = self.chance.randint(2, size - (not relations)) if size > 2 and self.happens(0.17) else 1
            relations.append(self.relation(part))
            size -= part
        self.holders.clear()
        sources = [Source(f"x{number}", columns) for number, (_, columns) in enumerate(relations)]
        for source in sources:
            self.see(source)

        # The bridge makes a WHERE of a semi or anti join, and only in the outermost block.
        plain_joins = _JOINS + _HIDING_JOINS * is_top
        text, seen, joins = f"{relations[0][0]} x0", sources[:1], plain_joins + _OUTER_JOINS
        for (relation, _), own in zip(relations[1:], sources[1:], strict=True):
            kind = self.pick(joins)
            # The last makes a chain, the first a star, and any other a tree.
            parent = self.pick([seen[-1], seen[-1], seen[-1], seen[0], self.pick(seen), self.pick(seen)])
            on = "" if kind in (",", "cross join") else f" on {self.join_condition(parent, own, seen)}"
            text += optional(f"\n{kind} {relation} {own.alias}{on}{self.hot_comment(on, own, kind)}")
            if kind in _HIDING_JOINS or kind == ",":
                joins = plain_joins  # SQLite would group a later RIGHT or FULL join differently.
            if kind not in _HIDING_JOINS:
                seen.append(own)
        return text, seen

    def hot_comment(self, on, own, kind):
        """Mostly for the side that can be scattered."""
        if not self.hot_share or not self.happens(self.hot_share):
            return ""
        is_own = self.happens({"left": 0.1, "right": 0.9}.get(kind.split()[0], 0.5))
        names = [name for name in re.findall(r"\bx\d\.\w+", on) if name.startswith(own.alias) == is_own]
        return optional(f" /* unskew:hot={hot_values.listing(self.chance, [names])} */") if names else ""

    def subquery_test(self, sources):
        table, columns = self.stored()
        inner = [Source("y", columns)]
        bare_share, self.bare_share = self.bare_share, 0
        text = f"exists (select 1 from {table} y where {self.comparison(inner, sources, '=')})"
        self.bare_share = bare_share
        return self.pick([text, f"not {text}"])

    def where(self, sources):
        if self.happens(0.1):
            return optional(f"\nwhere {self.column(sources[-2:])[0]} is null")
        if not self.happens(0.2):
            return ""
        test = self.subquery_test(sources) if self.happens(0.1) else self.test(sources)
        return optional(
            f"\nwhere {test}{optional(f' and {self.test(sources)}') if self.happens(0.2) else ''}"
        )

    def aggregate(self, sources):
        text, kind = self.value(sources)
        name = self.pick(["max", "min", "count", "sum" if kind == WHOLE else "max"])
        return f"{name}({text})", WHOLE if name == "count" else kind

    def window(self, sources):
        part = self.column(sources)[0]
        order = f" order by {self.column(sources)[0]}{self.pick(['', ' desc'])}"
        if self.happens(0.4):
            return f"{self.pick(['rank', 'dense_rank'])}() over (partition by {part}{order})", WHOLE
        text, kind = self.aggregate(sources)
        return f"{text} over (partition by {part}{self.pick(['', order])})", kind

    def item(self, sources):
        """Its text and kind, and its label if it has one without AS."""
        roll = self.chance.random()
        if roll < 0.6:
            return self.column(sources)
        if roll < 0.66:
            kind = self.pick(list(CONSTANTS))
            return self.pick(CONSTANTS[kind]), kind, None
        return *(self.window(sources) if roll < 0.71 else self.value(sources)), None

    def label(self, items, is_top):
        """The items with the aliases that they need, and some more; and the columns that they make."""
        texts, columns, must_differ = [], {}, not is_top or self.happens(0.7)
        for text, kind, name in items:
            if (must_differ and (not name or name in columns)) or self.happens(0.2):
                name = self.pick([label for label in _LABELS if label not in columns])
                text += f" as {name}"
            texts.append(text)
            columns[name] = kind
        return texts, list(columns.items())

    def grouped(self, sources, is_top):
        keys = [self.column(sources) for _ in range(self.chance.randint(1, 2))]
        items = keys + [(*self.aggregate(sources), None) for _ in range(self.chance.randint(1, 2))]
        clauses = f"\ngroup by {listing(dict.fromkeys(key[0] for key in keys))}"
        having = optional(f" having count({self.column(sources)[0]}) < 3") if self.happens(0.2) else ""
        return *self.label(items, is_top), clauses + having

    def select_list(self, sources, is_top):
        """The items, their columns, and the clauses that belong with them."""
        if self.happens(0.12):
            return self.grouped(sources, is_top)
        starred = self.pick(sources)
        if not is_top and self.happens(0.15):
            is_alone = self.holders.total() == len(starred.columns)
            return ["*" if is_alone else f"{starred.alias}.*"], starred.columns, ""
        items = [self.item(sources) for _ in range(self.chance.randint(2, 5))]
        items.append(self.column(sources[-1:]))
        texts, columns = self.label(items, is_top)
        if is_top and self.happens(0.2):
            texts = [self.pick(["*", f"{starred.alias}.*"]), *texts[: self.pick([0, 0, 1, 6])]]
        elif is_top and self.happens(0.1):
            return texts, columns, optional(f"\norder by {self.pick([items[-1][0], columns[0][0] or 1])}")
        elif self.happens(0.07) and not any(" over " in text for text in texts):
            return [optional("distinct ") + texts[0], *texts[1:]], columns, ""
        return texts, columns, ""

    def query(self, size, is_top=False):
        has_union = not is_top and size > 1 and self.happens(0.15)
        tables, sources = self.sources(size - has_union, is_top)
        # Optimizers treat a table whose columns are not returned in ways of their own.
        returned = sources[: self.chance.randint(1, len(sources))] if self.happens(0.25) else sources
        items, columns, clauses = self.select_list(returned, is_top)
        text = f"select {listing(items)} from {tables}{self.where(sources)}{clauses}"
        return around("", text, f"\nunion all {self.branch(columns)}") if has_union else text, columns

    def branch(self, columns):
        tables, sources = self.sources(1)
        items = []
        for name, kind in columns:
            text, own_kind, _ = self.column(sources, kind)
            items.append(f"{text if own_kind == kind else self.pick(CONSTANTS[kind])} as {name}")
        return f"select {listing(items)} from {tables}"


def query_of(statement):
    return statement.replace(CREATE, "").replace(INSERT, "")
