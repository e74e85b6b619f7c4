"""Narrows a noun by its clauses: places, owners, features, conditions and their denials."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

from omni.chat_usd.language.resolver import (
    conditions,
    custom_data,
    exceptions,
    head_nouns,
    lexicon,
    mentions,
    modifiers,
    names,
    objects,
    qualities,
    relations,
    zones,
)
from omni.chat_usd.language.resolver.clauses import (
    Clause,
    attachments,
    before_the_name,
    condition,
    first_clause,
    flat,
    opening,
    sides_in,
)
from omni.chat_usd.language.resolver.instancer_copies import match_name
from omni.chat_usd.language.resolver.nouns import Match, Noun, not_understood
from omni.chat_usd.language.resolver.qualifiers import (
    ANYTHING,
    EVERY,
    is_plural,
    is_pronoun,
    is_trait,
)
from omni.chat_usd.language.resolver.qualities import Pool, Prims, among
from omni.chat_usd.language.resolver.tokens import HAVING, RELATIONS, is_condition, spoken
from omni.chat_usd.select import instancers
from omni.chat_usd.usd import geometry, looks, paths, words
from omni.chat_usd.usd.errors import Ambiguity, NoMatch, Question, Refusal
from omni.chat_usd.usd.paths import PrimsAt
from omni.chat_usd.usd.quantities import NUMBER_WORDS
from omni.chat_usd.usd.scene import Scene, ancestors, children, is_shading, paths_of

_WHOLE_STAGE = frozenset("scene stage here total file world this whole entire current".split())
_PARTS = ("child", "part", "content", "piece", "member")
_COLLECTIONS = {"pair": ["both"], "stack": ["stacked"], "pile": ["stacked"]}
_COLLECTIONS |= {word: ["all"] for word in ("set", "bunch", "group", "collection", "lot")}
_COLLECTIONS |= {word: ["other"] for word in ("rest", "remainder")}
# "The door to the vault" is the vault's.
_WAYS = frozenset("door doorway gate hatch entrance exit stair step ramp ladder path key".split())
_FEW_LANDMARKS = 12


class Reads(Protocol):
    """The reader of whole phrases, which a clause holds in turn."""

    scene: Scene

    @property
    def is_asking(self) -> bool: ...
    def phrase(self, tokens: list[str], pool: Pool = None) -> Match: ...
    def landmarks(self, tokens: list[str]) -> Prims: ...
    def all_but(self, match: Match, exception: list[str]) -> Match: ...


def spelt_as(scene: Scene, tokens: list[str]) -> Prims:
    """The prims whose names are just these words."""
    if is_pronoun(tokens):
        return []
    table = scene.index.by_word
    rarest = min((table.get(words.singular(token), ()) for token in tokens), key=len, default=())
    return scene.prims(path for path in rarest if words.split(paths.name_of(path)) == tokens)


def named_group(scene: Scene, tokens: list[str]) -> Prims:
    named = spelt_as(scene, tokens)
    return named if len(named) == 1 and objects.is_group(scene, named[0]) else []


def _ones(body: list[str]) -> list[str]:
    """What to put before a clause that follows "which" or "not", where "off" is plain."""
    return ["ones", "which"] if body[0] == "off" else ["ones"]


@dataclass
class Narrowing:
    """One noun, to be read with its clauses."""

    reader: Reads
    noun: list[str]
    pool: Pool

    @property
    def scene(self) -> Scene:
        return self.reader.scene

    def read(self, tail: list[str]) -> Match:
        """The first attachment that settles it; else what the likeliest gave."""
        outcomes: list[Match | Ambiguity | NoMatch] = []
        for clauses in attachments(tail):
            try:
                match = self._simplified(self.noun, clauses)
            except (Ambiguity, NoMatch) as error:
                outcomes.append(error)
                continue
            is_settled = bool(match.prims) if match.plural else len(match.prims) == 1
            if (is_settled and not match.doubtful) or (match.plural and not outcomes):
                return match
            outcomes.append(match)
        if not outcomes:
            raise NoMatch("I cannot read what that says of the thing.")
        if isinstance(outcomes[0], Match):
            return outcomes[0]
        raise outcomes[0]

    def _is_a_name(self, tokens: list[str]) -> bool:
        if all(map(is_trait, tokens)) or "".join(tokens) in modifiers.SIGNS or is_pronoun(tokens):
            return False
        found = self.scene.prims(names.match(self.scene, tokens, True, None).sure[:1])
        return bool(found) and not is_shading(found[0])

    def _simplified(self, noun: list[str], clauses: list[Clause]) -> Match:
        """Some clauses are only a word before the noun, said the long way."""
        if "possessive" in noun[1:-1]:
            cut = len(noun) - 2 - noun[-2::-1].index("possessive")
            return self._simplified(noun[cut + 1 :], [Clause("of", noun[:cut]), *clauses])
        if "to" in noun[1:-1] and words.singular(noun[(cut := noun.index("to", 1)) - 1]) in _WAYS:
            return self._simplified(noun[:cut], [Clause("of", noun[cut + 1 :]), *clauses])
        if match := self._in_a_zone(noun, clauses):
            return match
        if clauses and noun[-1] in NUMBER_WORDS and noun[-1] != "one" and not noun[1:]:
            noun = [*noun, "ones"]
        for index, (marker, body) in enumerate(clauses):
            others = [*clauses[:index], *clauses[index + 1 :]]
            is_place = marker in relations.OWNERSHIP and body != ["this"]
            if is_place and _WHOLE_STAGE.issuperset(body):
                return self._simplified(noun, others)
            if sides := sides_in(clauses[index]):
                match = self._simplified(before_the_name(noun, sides), others)
                if body == [sides[0], "row"] and match.plural and match.prims[1:]:
                    match.prims = relations.row_at(self.scene, match.prims, sides[0])
                return match
            if marker == "which" and body[0] == "off" and body[1:]:
                return self._simplified(noun, [*others, Clause("not", ["on", *body[1:]])])
            if marker == "which" and opening(body) and not index:
                return replace(self, noun=noun).read([*body, *flat(others)])
            is_plain = marker == "which" and not opening(body) and first_clause(body) == len(body)
            if is_plain and not self._is_a_name(body):
                return self._simplified(before_the_name(noun, body), others)
        marker = clauses[0].marker if clauses else ""
        if marker == "named":
            return self._called(noun, clauses)
        if marker in relations.OWNERSHIP and (match := self._owned(noun, clauses)):
            return match
        return self._narrowed(noun, clauses, self.pool)

    def _in_a_zone(self, noun: list[str], clauses: list[Clause]) -> Match | None:
        """ "The row 2 desks", "the desks in row 2". A prim that is called so comes first."""
        readings = [(noun[:2], noun[2:], clauses)]
        if clauses and clauses[0].marker in relations.OWNERSHIP:
            readings += [(clauses[0].body, noun, clauses[1:]), (noun, clauses[0].body, clauses[1:])]
        for index, (zone, name, rest) in enumerate(readings):
            members = zones.members(self.scene, zone) if name and self.pool is None else []
            if members and not (index and match_name(self.scene, zone, False, None).exact):
                with suppress(NoMatch):
                    if (match := self._narrowed(name, rest, self.scene.prims(members))).prims:
                        return match
        return None

    def _called(self, noun: list[str], clauses: list[Clause]) -> Match:
        """The name counts for more than the noun: "the box called Foo" may be a mesh."""
        name, plural = clauses[0].body, is_plural(noun)
        found = match_name(self.scene, name, plural, self.pool)
        named = named_group(self.scene, name) or self.scene.prims(
            found.sure + found.doubtful if plural else found.exact or found.sure or found.doubtful
        )
        if not named:
            raise NoMatch(f'Nothing on the stage is called "{" ".join(name)}".')
        with suppress(NoMatch):
            return self._narrowed(noun, clauses[1:], named)
        return replace(
            self._narrowed(["ones" if plural else "one"], clauses[1:], named), doubtful=plural
        )

    def _owned(self, noun: list[str], clauses: list[Clause]) -> Match | None:
        """Where the noun is no thing of its own, but says what is meant of the owner."""
        scene, (marker, owner), last = self.scene, clauses[0], words.singular(noun[-1])
        if last == "material" and marker in ("of", "on"):
            worn = [m for p in self.reader.landmarks(owner) for m in looks.materials_of(p)]
            return self._narrowed(noun, clauses[1:], list(dict.fromkeys(worn)))
        if last in ("piece", "item") and owner[-1] in lexicon.UNCOUNTED:
            return self.reader.phrase([*owner, *flat(clauses[1:])], self.pool)
        if last in _PARTS and is_plural(noun) and (marker == "of" or last in ("child", "content")):
            owners = named_group(scene, owner) or self.reader.landmarks(owner)
            if inner := [child for prim in owners for child in children(prim)]:
                return self._narrowed([*noun[:-1], "things"], clauses[1:], inner)
        if marker != "of":
            return None
        if noun == ["rest"] and not is_plural(owner):
            spoken_of = " and ".join(paths_of(mentions.pronoun(scene, ["it"]))).split()
            return self.reader.all_but(self.reader.phrase(owner, self.pool), spoken_of)
        if noun == ["row"] and len(clauses) == 2 and clauses[1].marker in relations.DISTANCES:
            every, (relation, body) = self.reader.landmarks(["all", *owner]), clauses[1]
            row = relations.outer_row(scene, every, relation, self.reader.landmarks(body))
            return Match(row, plural=True)
        is_a_name = last not in _COLLECTIONS or match_name(scene, noun[-1:], False, None).sure
        if last == "pair" and is_plural(owner) and not is_a_name:
            prims = self.reader.phrase(owner).prims  # One prim may be `Scissors`.
            if len(prims) == 1 and owner[-1] in words.split(prims[0].GetName()):
                return self.reader.phrase([*owner, *flat(clauses[1:])], self.pool)
        if is_plural(owner) and (not is_a_name or last == "group"):
            tokens = [*noun[:-1], *_COLLECTIONS[last], *owner]
            match = self.reader.phrase([*tokens, *flat(clauses[1:])], self.pool)
            if match.prims or "stacked" not in tokens:
                return match
            return replace(
                self.reader.phrase([*owner, *flat(clauses[1:])], self.pool), doubtful=True
            )
        is_nameless = all(is_trait(w) or w in ("one", "ones") or w.isdigit() for w in noun)
        if is_nameless and is_plural(owner) and len(several := self.reader.landmarks(owner)) > 1:
            return self._narrowed(
                [*noun, "one"][: len(noun) + (last != "one")], clauses[1:], several
            )
        return None

    def _narrowed(self, noun: list[str], clauses: list[Clause], pool: Pool) -> Match:
        """Where that finds nothing, the owner may be a word of the name: `RobotGripper`."""
        if not clauses:
            whole = Noun(self.scene, noun, pool)
            return whole.picked(whole.prims)
        marker, body = clauses[0]
        owner = [words.singular(word) for word in body if word not in EVERY]
        owner = owner[:-1] if owner[1:] and owner[-1] == "area" else owner
        joined = before_the_name(noun, owner)
        is_a_place = marker in relations.OWNERSHIP or relations.is_close(marker)
        outcome: Match | NoMatch | Ambiguity
        try:
            outcome = self._sifted(noun, clauses, pool)
        except (NoMatch, Ambiguity) as error:
            outcome = error
        else:
            if outcome.prims and not (marker == "of" and self._is_the_owner(noun, body)):
                return outcome
            # Lights and cameras are kept apart from the room that they are named after.
            is_a_room = marker == "in" and bool(named_group(self.scene, body))
            is_a_place = is_a_room or marker in ("of", "at", "by")
        if is_a_place and not is_pronoun(body) and self._has_name(joined, pool):
            return self._narrowed(joined, clauses[1:], pool)
        if marker == "of" and not is_trait(noun[-1]) and not self._is_a_thing(body):
            with suppress(NoMatch):  # "The spool of cable", "the customer's car".
                return self._narrowed(joined, clauses[1:], pool)
        if isinstance(outcome, Match):
            return outcome
        raise outcome

    def _is_a_thing(self, tokens: list[str]) -> bool:
        """As "flour" is not, where there are only sacks of it."""
        if first_clause(tokens) < len(tokens) or not all(map(str.isalpha, tokens)):
            return True
        try:
            match = self.reader.phrase(tokens)
        except NoMatch:
            return False
        except Ambiguity:
            return True
        last = words.singular(tokens[-1])
        is_contents = all(
            last in head_nouns.telling(name)[:-1] and last != head_nouns.own_head(name)
            for name in map(paths.name_of, paths_of(match.prims))
        )
        return not (match.prims and is_contents)

    def _is_the_owner(self, noun: list[str], owner: list[str]) -> bool:
        """In "the box of gloves", the gloves are that very box."""
        if owner in (["it"], ["them"]):
            return False
        called_so = self.scene.index.by_word.get(words.singular(noun[-1]), ())
        return all(path in called_so for path in paths_of(self.reader.phrase(owner).prims))

    def _has_name(self, tokens: list[str], pool: Pool) -> bool:
        """Not that of a whole: the `CartPole` is no "pole of the cart", if the cart is in it."""
        found = match_name(self.scene, tokens, is_plural(tokens), pool).sure
        inner = self.scene.index.by_word.get(words.singular(tokens[0]), ())
        return bool(found) and (bool(found[1:]) or not any(map(paths.inside(found), inner)))

    def _sifted(self, tokens: list[str], clauses: list[Clause], pool: Pool) -> Match:
        scene, first = self.scene, clauses[0]
        is_anything = words.singular(tokens[-1]) in ANYTHING and pool is None
        if is_anything and not {"selected", "hidden", "new"}.intersection(tokens):
            pool = self._things_for(first)
        # "The tallest box on the shelf" is the tallest of those on the shelf.
        noun = Noun(scene, tokens, pool, is_narrowed=True)
        if first.marker == "of" and not (noun.is_named or is_anything):
            return self._side_of(tokens, first.body)
        match = Match(noun.prims, noun.plural)
        for clause in clauses:
            match = self._fitting(noun, match, clause) if match.prims else match
        if noun.crowds:
            self._refuse_crowds(noun, first)
        if not match.prims and noun.is_named and pool is None and relations.is_close(first.marker):
            with suppress(NoMatch):  # The one that is there may go by a synonym.
                return self._sifted(tokens, clauses, self._all_at(first))
        if not match.prims:
            return match
        if first.body[:1] in (["each"], ["every"]) and first.marker in relations.OWNERSHIP:
            return self._for_each(noun, match.prims, first)
        picked = noun.picked(match.prims)
        plural, doubtful = picked.plural or match.plural, picked.doubtful or match.doubtful
        return replace(picked, plural=plural, doubtful=doubtful)

    def _refuse_crowds(self, noun: Noun, clause: Clause) -> None:
        is_owned = clause.marker in relations.OWNERSHIP
        owners = set(paths_of(self.reader.landmarks(clause.body))) if is_owned else set()
        if not any(map(paths.inside(owners), noun.crowds)):
            crowds = words.listed(noun.crowds)
            raise Refusal(f"There are too many copies in {crowds} to tell apart by where they are.")

    def _side_of(self, tokens: list[str], owner: list[str]) -> Match:
        """ "The top of the table", where no part is called so, may be the highest part."""
        inner = [child for prim in self.reader.landmarks(owner) for child in children(prim)]
        if not (inner := [part for part in inner if geometry.has_shape(self.scene, part)]):
            raise NoMatch(f'"{" ".join(owner)}" is in one piece, with no "{" ".join(tokens)}".')
        noun = Noun(self.scene, tokens, inner)
        match = noun.picked(noun.prims)
        sizes = [geometry.dimensions(self.scene, part) for part in match.prims]
        is_a_top = tokens == ["top"] and all(4 * size["height"] < size["width"] for size in sizes)
        return replace(match, doubtful=not is_a_top)

    def _for_each(self, noun: Noun, prims: Prims, clause: Clause) -> Match:
        """ "The top shelf of each rack"."""
        if noun.plural and not noun.picks:
            return noun.picked(prims)
        matches = [
            noun.picked(own)
            for landmark in self.reader.landmarks(clause.body)
            if (own := relations.related(self.scene, prims, clause.marker, [landmark], True))
        ]
        is_unclear = any(m.doubtful or (m.prims[1:] and not m.plural) for m in matches)
        return Match([prim for match in matches for prim in match.prims], True, is_unclear)

    def _things_for(self, clause: Clause) -> Pool:
        """Every object that the clause may be true of; None if that is any."""
        scene, (marker, body) = self.scene, clause
        if is_condition(marker) and (fits := conditions.name_test(condition(marker))):
            return PrimsAt(scene.stage, paths.topmost(list(filter(fits, scene.index.families))))
        if marker not in (*relations.PLACES, *relations.OWNERSHIP, *relations.DISTANCES):
            return None
        try:
            landmarks = self.reader.landmarks(body)
        except NoMatch:
            return None
        owners = named_group(scene, body) or landmarks
        is_owned = marker in relations.OWNERSHIP and marker != "on"
        owned = [p for prim in owners if is_owned for p in objects.within(scene, prim)]
        near = geometry.vicinity(scene, relations.region(scene, marker, landmarks))
        around = objects.opened(scene, geometry.each_object(scene, around=landmarks, near=near))
        return list(dict.fromkeys([*around, *owned]))

    def _all_at(self, clause: Clause) -> Prims:
        scene, landmarks = self.scene, self.reader.landmarks(clause.body)
        things = relations.related(
            scene, self._things_for(clause) or [], clause.marker, landmarks, True
        )
        return PrimsAt(scene.stage, scene.index.below(paths_of(things)))

    def _fitting(self, noun: Noun, match: Match, clause: Clause) -> Match:
        scene, prims, (marker, body) = self.scene, match.prims, clause
        if is_condition(marker):
            landmarks = self.reader.landmarks(body) if body and body != ["origin"] else []
            found = conditions.narrow(scene, prims, condition(marker), landmarks)
            is_range = marker.count("~to~") == 1 and marker.count("~") == 2
            return replace(match, prims=found, plural=match.plural or is_range or "*" in marker)
        if marker == "not":
            return self._denied(noun, match, body)
        if marker == "off":
            return self._off(noun, match, body)
        if marker == "which":
            start = ["all"] if self._is_a_name(body) else _ones(body)
            fitting = self.reader.phrase([*start, *body], prims)
            found = among(scene, prims, paths_of(fitting.prims))
            return Match(found, match.plural, match.doubtful or fitting.doubtful)
        if marker in HAVING:
            having = set(paths_of(self._having(prims, body, marker)))
            kept = having if HAVING[marker] else set(paths_of(prims)) - having
            found = among(scene, prims, kept)
            # "Black has two knights" is about the knights, if it is about anything.
            is_misread = marker == "with" and len(prims) == 1 and self._is_a_name(body[-1:])
            is_misread = is_misread and any(objects.is_group(scene, prim) for prim in found[:1])
            return replace(match, prims=found, doubtful=match.doubtful or is_misread)
        if marker == "named":
            return replace(match, prims=self.reader.phrase(["all", *body], prims).prims)
        if marker == "between":
            ends = self._ends(body)
            joints = relations.joining(prims, *ends) if relations.are_joints(prims) else []
            return replace(match, prims=joints or relations.between(scene, prims, *ends))
        return self._placed(noun, match, clause)

    def _denied(self, noun: Noun, match: Match, body: list[str]) -> Match:
        """Those that the words would not pick, without the thing that they are measured by."""
        scene, prims, marker = self.scene, match.prims, opening(body)
        if body[0] in lexicon.ASIDES:  # "Not only red".
            raise not_understood(["not", body[0]], [*self.noun, "not", *body])
        if not marker and self._is_a_name(body):
            if len(prims) == 1 and not match.plural:  # "The chair, not the table".
                named = paths_of(self.reader.landmarks(body))
                if not exceptions.overlaps(paths_of(prims), named):
                    return match
            return replace(self.reader.all_but(match, body), plural=match.plural)
        if marker and is_condition(marker) and (less := conditions.denied(condition(marker))):
            return self._fitting(noun, match, Clause(f"?{less.replace(' ', '~')}", body[1:]))
        fitting = self.reader.phrase([*_ones(body), *body], prims)
        chosen = set(paths_of(fitting.prims))
        if marker and noun.name and marker != "off":  # A picture is "on" a wall; not so any thing.
            with suppress(NoMatch):
                chosen.update(paths_of(self.reader.phrase(["all", *noun.name, *body], prims).prims))
        thing = body[marker.count(" ") + 1 :] if marker else []
        is_likeness = bool(marker and is_condition(marker) and not marker.endswith("than"))
        if thing and (marker in RELATIONS or is_likeness) and marker != "off":
            with suppress(NoMatch, Ambiguity):
                ends = ["and" if word == "&" else word for word in thing]
                landmarks = paths_of(self.reader.landmarks(ends))
                chosen.update(landmarks, paths.holders(landmarks))
        # "Not on the table near the door" may deny one place, or both.
        is_unclear = any(opening(thing, n) not in (None, "of") for n in range(1, len(thing)))
        kept = among(scene, prims, set(paths_of(prims)) - chosen)
        return Match(kept, match.plural, match.doubtful or fitting.doubtful or is_unclear)

    def _off(self, noun: Noun, match: Match, body: list[str]) -> Match:
        """A model may have cut "the cups off the table" from "clear the cups off the table"."""
        if not self.scene.context.from_message:
            return self._denied(noun, match, ["on", *body])
        if len(noun.prims) == 1 and not noun.plural:
            return match
        said = spoken(body)
        raise Question(
            f'"Off the {said}" can mean two things. '
            f'Do you mean those "on the {said}", or those "not on the {said}"?'
        )

    def _ends(self, body: list[str]) -> tuple[Prims, Prims]:
        ends = self.reader.landmarks(["and" if word == "&" else word for word in body])
        if len(ends) != 2:
            raise NoMatch(f'"Between" needs two things, and that is {len(ends)}.')
        return ends[:1], ends[1:]

    def _placed(self, noun: Noun, match: Match, clause: Clause) -> Match:
        scene, prims, (relation, body) = self.scene, match.prims, clause

        def related(landmarks: Prims, plural: bool = noun.plural or noun.picks) -> Prims:
            found = relations.related(scene, prims, relation, landmarks, plural)
            if found or not noun.is_named:
                return found
            return relations.loosely(scene, prims, relation, landmarks)

        is_of_its_kind = body[:-1] == ["other"] and words.singular(body[-1]) in ("one", *self.noun)
        if relation in relations.DISTANCES and is_of_its_kind and noun.is_named:
            found = relations.by_isolation(scene, prims, relation, *noun.take_rank())
            return replace(match, prims=found)
        try:
            landmarks = self.reader.landmarks(body)
        except Ambiguity as doubt:
            if self._is_the_only(noun, prims, relation) and doubt.candidates:
                landmarks = instancers.prims_at(scene, doubt.candidates[:_FEW_LANDMARKS])
            elif not (noun.is_named and (landmarks := self._only_one(doubt, clause, related))):
                raise
        except NoMatch:
            if relation == "on" and body[-1] in relations.FLOORS:
                return replace(match, prims=relations.on_the_ground(scene, prims))
            if relation in ("in", "on") and (found := custom_data.in_state(scene, prims, body)):
                return replace(match, prims=found)
            if not noun.is_named or words.singular(body[-1]) not in lexicon.SURROUNDINGS:
                raise
            # No prim is "the corner". That matters only if there is a choice.
            return replace(match, doubtful=match.doubtful or (len(prims) > 1 and body != ["room"]))
        if relation in relations.DISTANCES:
            found = relations.by_distance(scene, prims, relation, landmarks, *noun.take_rank())
            return replace(match, prims=found)
        found = related(landmarks)
        if not found and self._is_the_only(noun, prims, relation):
            found = relations.related(scene, prims, "near", landmarks, plural=True)
        if not found and relation in relations.OWNERSHIP and (group := named_group(scene, body)):
            found = among(scene, prims, scene.index.below(paths_of(group))[1:])
        is_one_each = noun.plural == (len(landmarks) > 1) and len(landmarks) <= _FEW_LANDMARKS
        if not found and relation == "of" and noun.is_named and is_one_each:
            pairs = [relations.paired(scene, prims, landmark) for landmark in landmarks]
            found = list(dict.fromkeys(p for pair in pairs for p in pair)) if all(pairs) else []
        one_each = relation == "of" and is_plural(body) and len(found) == len(landmarks) > 1
        return replace(match, prims=found, plural=match.plural or (one_each and not noun.picks))

    def _is_the_only(self, noun: Noun, prims: Prims, relation: str) -> bool:
        """There is just one such thing, so "on the lift" need be only roughly true."""
        is_alone = noun.is_named and len(noun.prims) == 1 and not noun.plural and self.pool is None
        is_close = relations.is_close(relation) or relation in ("in front of", "behind")
        is_rough = is_alone and is_close and not self.reader.is_asking  # Its front may be any side.
        return is_rough and not objects.is_a_part(self.scene, prims[0])

    def _only_one(
        self, doubt: Ambiguity, clause: Clause, related: Callable[[Prims, bool], Prims]
    ) -> Prims:
        """ "The mug on the table" is plain where only one of the tables has a mug on it."""
        is_own = doubt.phrase == " ".join(clause.body) and not doubt.yes_means_all
        if not is_own or not relations.is_close(clause.marker) or doubt.candidates[_FEW_LANDMARKS:]:
            return []
        fitting = [
            p for p in instancers.prims_at(self.scene, doubt.candidates) if related([p], True)
        ]
        return fitting if len(fitting) == 1 else []

    def _having(self, prims: Prims, feature: list[str], marker: str) -> Prims:
        scene = self.scene
        feature = [word for word in feature if word != "any"] or feature
        *sort, last = said = [words.singular(word) for word in feature]
        if said == ["material"]:
            return qualities.using(prims, None)
        if test := qualities.FEATURES.get(" ".join(said)):
            return list(filter(test, prims))
        if last in ("variant", "version"):
            return modifiers.by_variant(prims, sort)
        if marker == "using" and (chosen := modifiers.by_variant(prims, said)):
            return chosen
        if ranked := custom_data.ranked(scene, prims, said):
            return ranked
        is_substance = last in ("material", "color", "colour", "finish") and bool(sort)
        if is_substance or marker in ("using", "made of") or not self._is_a_name(feature):
            stuff = sort if is_substance else said
            if (worn := modifiers.by_material(scene, prims, stuff)) is not None:
                return worn
            if is_substance or marker == "made of":
                return self.reader.phrase(["ones", *stuff], prims).prims
        if not self._is_a_name(feature) and (noted := custom_data.noting(scene, prims, said)):
            return noted
        if (held := self.reader.phrase(["all", *feature])).doubtful and held.untold:
            raise NoMatch(f'I cannot tell what is "{" ".join(held.untold)}".')
        parts = held.prims
        # "The crates without the red one" means "except". Nor is a guess good enough to deny.
        if marker == "without" and (held.doubtful or among(scene, prims, paths_of(parts))):
            raise not_understood([marker], [*self.noun, marker, *feature])
        holders = {holder for part in parts for holder in ancestors(part)}
        holds = (relations.PLACES["on"], relations.PLACES["in"])
        return [
            prim
            for prim in prims
            if prim in holders or any(p != prim and t(scene, p, prim) for p in parts for t in holds)
        ]
