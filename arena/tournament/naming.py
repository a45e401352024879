"""What entrants are called when a file is listed twice, or a pattern stands for many."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from arena.core.specs import Spec, format_value
from arena.hosting.packaging.patterns import Key, has_field, patterns_in, stem_of


def with_options(name: str, options: Mapping[str, Any]) -> str:
    """A name followed by options, as a built-in agent's is: `mine(depth=3)`."""
    pairs = ", ".join(f"{key}={format_value(value)}" for key, value in options.items())
    return f"{name}({pairs})" if options else name


def file_name(path: Path) -> str:
    """What a submission is called by default."""
    return path.stem if path.suffix.lower() in (".py", ".zip") else path.name


def name_template(spec: Spec, name: str | None, unnamed: Sequence[Spec], folder: Path) -> str:
    """The name of a pattern's entrants without their step, in which `{run}` is left to fill in.

    `unnamed` holds the tournament's patterns that have no `name`. Nothing depends on which files
    there are, so no name changes when more appear.
    """
    patterns = patterns_in(spec, folder)
    has_run = has_field(patterns[0].target, "run")
    if name:
        return f"{name}/{{run}}" if has_run and not has_field(name, "run") else name
    alike = [other for other in unnamed if other.target == spec.target]
    if has_run:  # Other files are other runs, which have names of their own.
        base = "{run}"
        alike = [one for one in alike if patterns_in(one, folder)[0].target == patterns[0].target]
    else:
        base = stem_of(spec.target) if has_field(spec.target) else file_name(folder / spec.target)
        alike = [one for one in alike if not has_field(patterns_in(one, folder)[0].target, "run")]
    differing = {
        key: value
        for key, value in spec.options.items()
        if any(_without_range(other.options.get(key)) != _without_range(value) for other in alike)
    }
    return with_options(base, differing)


def checkpoint_name(template: str, key: Key) -> str:
    """`policy@1000`, or `ppo/seed1@1000`."""
    name = template if key.run is None else template.replace("{run}", key.run)
    return name if key.step is None else f"{name}@{key.step}"


def _without_range(value: Any) -> Any:
    """Two ranges of one pattern are one curve, dense early and sparse later for instance."""
    return value.target if isinstance(value, Spec) and has_field(value.target) else value
