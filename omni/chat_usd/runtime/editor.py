"""Runs a program on a stage as one transaction: all of it shows, or none of it stays."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from pxr import Sdf, Usd

from omni.chat_usd.history import report
from omni.chat_usd.history.audit import health, overruled, strays
from omni.chat_usd.history.audit.edit import Edit, Mend
from omni.chat_usd.history.diff import read_diff
from omni.chat_usd.history.journal import Journal
from omni.chat_usd.history.patch import Patch
from omni.chat_usd.history.read_ahead import Preparation, extras, first_look
from omni.chat_usd.language.selectors import SELECTOR_NAMES
from omni.chat_usd.ops import OPERATIONS
from omni.chat_usd.ops.aspects import check_touches
from omni.chat_usd.runtime import guard, replay
from omni.chat_usd.runtime.regex_trial import own_python
from omni.chat_usd.runtime.script import Script
from omni.chat_usd.runtime.watchdog import Watchman
from omni.chat_usd.select import aliases
from omni.chat_usd.usd.errors import Refusal
from omni.chat_usd.usd.index import Index
from omni.chat_usd.usd.navigation import Navigation
from omni.chat_usd.usd.scene import Context, PastEdit, Scene, paths_of


class Access(Enum):
    EDIT = auto()
    READ = auto()


@dataclass(frozen=True)
class Rules:
    """The limits on what a program may do.

    `hidden` holds dotted names that the program may not use.
    `python` tries out its regular expressions, in a host that is not itself run by one.
    """

    access: Access = Access.EDIT
    metafunctions: bool = True
    hidden: Collection[str] = ()
    seconds: float = 30
    should_stop: Callable[[], bool] = bool
    is_locked: Callable[[Sdf.Layer], bool] = lambda _: False
    megabytes: int = 1024
    python: Path | None = None


@dataclass(frozen=True)
class Outcome:
    """What a program did. `patch` is None if nothing changed; `focus` is what "it" means next.

    `remarks` is the part of the description that the diff does not show.
    """

    patch: Patch | None = None
    description: str = ""
    changed: list[str] = field(default_factory=list)
    output: str = ""
    answers: list[str] = field(default_factory=list)
    focus: list[str] = field(default_factory=list)
    replay: str = ""
    navigation: Navigation = field(default_factory=Navigation)
    selected: list[str] = field(default_factory=list)
    deselected: bool = False
    past: PastEdit | None = None
    took_back: bool = False
    remarks: str = ""


class Editor:
    """Owns a stage's journal and index. Call it on the host's main thread, and `close` it."""

    def __init__(self, stage: Usd.Stage) -> None:
        self.stage = stage
        self.index = Index(stage)
        self.journal = Journal(stage, self.index.links.review)

    def prepare(self, everything: bool = False) -> Preparation:
        rest = (extras(self.index), aliases.steps(self.stage, self.index)) if everything else ()
        return Preparation(first_look(self.journal, self.index), *rest)

    def close(self) -> None:
        self.journal.close()
        self.index.close()

    def scene(self, context: Context | None = None) -> Scene:
        return Scene(self.stage, self.index, context)

    @contextmanager
    def _watching(self, script: Script, rules: Rules) -> Iterator[None]:
        scene = script.scene
        most = scene.context.max_new_prims

        def objection() -> str:
            if rules.should_stop():
                return "The program was stopped."
            if self.journal.prims_made > most:
                return f"The program made more than {most:,} prims."
            return ""

        watchman = Watchman(rules.seconds, rules.megabytes, objection)
        with script.limits.under(watchman, own_python() or rules.python):
            scene.tick = watchman.tick
            try:
                yield
            finally:
                scene.tick = lambda: None

    def run(
        self,
        source: str | Script,
        context: Context | None = None,
        rules: Rules | None = None,
        callback: Callable[[], object] | None = None,
    ) -> Outcome:
        """Run a program as one transaction, and return what it did.

        Where the program cannot stand, it raises a `StageError`, with the stage as it was.
        A `callback` is a function of a script that has run, and is run in its place.
        """
        context, rules = context or Context(), rules or Rules()
        script = Script(source, rules.hidden) if isinstance(source, str) else source
        program, scene = script.program, self.scene(context)
        script.enter(scene)
        scene.revert, scene.python = self.journal.revert, rules.python or own_python()
        if rules.metafunctions and not callback:
            script.offer(OPERATIONS)
        view = replay.view_text(scene, context.from_message and program.uses_pxr)
        self.journal.begin(
            edits_any_layer=program.uses_pxr, trust_notices=not program.batches_edits
        )
        try:
            with self._watching(script, rules), scene.detour:
                output = script.interpreter.call(callback) if callback else script.run()
                last_target = self.stage.GetEditTarget()
        except BaseException as error:
            self.journal.replay(self.journal.end(), forward=False)
            raise self._locked_layer(error) or error from None
        # Before the review, which takes new prims away for a moment.
        selected = paths_of(filter(None, scene.selected))
        patch, kept = self.journal.end(), False
        try:
            told, remarks, changed, mends = "", list[str](), list[str](), list[Mend]()
            if patch:
                told, remarks, changed, mends = self._review(scene, patch, rules, program)
            if mends:
                self.journal.resume(patch)
                try:
                    for mend in mends:
                        mend.apply()
                finally:
                    patch = self.journal.end()
                overruled.refuse_unmeant(patch, overruled.overruled(self.stage, patch))
            description = " ".join([told, *remarks]).strip()
            kept = bool(description)
        finally:
            if not kept:
                self.journal.replay(patch, forward=False)
        focus = scene.present(scene.focus)
        if kept and not scene.subjects:
            focus = [str(p.GetPath()) for p in scene.prims(Sdf.Path.RemoveDescendentPaths(changed))]
        if kept and not focus and script.worked_on:  # Deleted: an undo may bring it back.
            focus = script.worked_on[-1]
        again = script.replayable()
        if kept and last_target != self.stage.GetEditTarget():
            again += "\nset_edit_target()"  # An exported script goes on with other programs.
        if kept and program.uses_pxr:
            again = replay.keeping_names(again, [*OPERATIONS, *SELECTOR_NAMES])
        past = PastEdit(patch, script.worked_on or [focus], scene.renamed, scene.in_stage_units)
        return Outcome(
            patch if kept else None,
            " ".join([description, *script.notes]) if kept else description,
            changed,
            output,
            script.answers if kept else [*script.answers, *script.notes],
            focus,
            f"{view}\n{again}",
            scene.navigation,
            selected,
            scene.deselects and not selected,
            past if kept else None,
            scene.took_back,
            " ".join([*remarks, *script.notes]) if kept else "",
        )

    def perform(self, edit: Callable[[], object]) -> Outcome:
        """Run code of our own as one transaction, which may edit any layer in any way."""
        self.journal.begin(edits_any_layer=True, trust_notices=False)
        try:
            edit()
        except BaseException:
            self.journal.replay(self.journal.end(), forward=False)
            raise
        if not (patch := self.journal.end()):
            return Outcome()
        if diff := read_diff(scene := self.scene(), self.journal, [patch]):
            return Outcome(patch, report.describe(scene, diff), diff.paths)
        return Outcome(patch, "Made edits that do not show on the stage now.")

    def _locked_layer(self, error: BaseException) -> Refusal | None:
        """Return a refusal if the error comes from editing a locked layer, else None.

        USD words this error differently for each kind of edit.
        """
        layer = self.stage.GetEditTarget().GetLayer()
        if layer and not layer.permissionToEdit and "USD:" in str(error):
            return _locked(layer)
        return None

    def _review(
        self, scene: Scene, patch: Patch, rules: Rules, program: guard.Program
    ) -> tuple[str, list[str], list[str], list[Mend]]:
        """Return what the diff shows, further remarks, the changed paths, and what to mend."""
        if rules.access is Access.READ:
            raise Refusal("A look-up may not change the stage.")
        for layer in filter(rules.is_locked, (part.layer for part in patch.layers)):
            raise _locked(layer)
        scene.allow_new(patch.count_new_prims())
        scene.effects += strays.through_prototypes(scene, patch)
        unshown = overruled.overruled(self.stage, patch)
        if not program.uses_pxr:
            overruled.refuse_unmeant(patch, unshown)
        diff = read_diff(scene, self.journal, [patch])
        if program.uses_pxr:  # It is carried out as written, whatever that comes to.
            unshown += overruled.idle(self.stage, patch, diff, unshown)
        elif strays.only_opens_instances(scene, diff):
            return "", [], [], []
        elif diff:
            strays.check_contained(scene, patch, diff)
            check_touches(scene, diff)
        edit = Edit(scene, self.journal, patch, diff)
        verdict = health.examine(edit, as_written=program.uses_pxr)
        told = report.describe(scene, diff) if diff else ""
        owners = {str(entry.path.StripAllVariantSelections().GetPrimPath()) for entry in unshown}
        owners.update(str(path) for mend in verdict.mends for path in mend.paths)
        changed = sorted(owners.union(diff.paths) - {"", "/"})
        return told, [*overruled.sentences(unshown), *verdict.sentences], changed, verdict.mends


def _locked(layer: Sdf.Layer) -> Refusal:
    return Refusal(f"Edits go to {layer.GetDisplayName()}, which is locked.")
