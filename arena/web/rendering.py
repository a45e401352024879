"""The templates, and what they may call. Everything that they print is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from arena import __version__
from arena.core.notes import format_cost
from arena.core.text import without_colour
from arena.store.ratings.standings import short_version
from arena.web import charts, crosstables, formats, moves, scoreboards
from arena.web.replay_plots import replay_plots

_templates = Environment(
    loader=PackageLoader("arena.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(
    number=formats.number,
    cost=format_cost,
    signed=formats.signed,
    duration=formats.duration,
    moment=formats.moment,
    percent=formats.percent,
    with_role=formats.with_role,
    short_version=short_version,
    move_kind=moves.move_kind,
    plain=without_colour,
    short_array=moves.short_array,
)
_templates.globals.update(
    version=__version__,
    strength=scoreboards.strength,
    sort_value=scoreboards.sort_value,
    shading=crosstables.shading,
    strength_axis=charts.strength_axis,
    learning_curve=charts.learning_curve,
    llr_chart=charts.llr_chart,
    interval_text=formats.interval,
    replay_address=formats.replay_address,
    replay_plots=replay_plots,
    note_text=moves.note_text,
    verdict_text=formats.verdict,
    names=formats.names,
    version_label=formats.version_label,
)


def render(template: str, **context: Any) -> str:
    return _templates.get_template(template).render(context)
