"""The templates, and what they may call. Everything that they print is escaped."""

import gzip
import json
from base64 import b64encode
from dataclasses import dataclass
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from arena import __version__
from arena.core.errors import InputError
from arena.store.ratings.standings import short_version
from arena.web import charts, crosstables, formats, moves, scoreboards
from arena.web.long_replays import draw_views, thin_steps
from arena.web.replays import Record, ReplayedMatch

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
    signed=formats.signed,
    duration=formats.duration,
    moment=formats.moment,
    percent=formats.percent,
    with_role=formats.with_role,
    short_version=short_version,
    move_kind=moves.move_kind,
    short_array=moves.short_array,
)
_templates.globals.update(
    version=__version__,
    strength=scoreboards.strength,
    sort_value=scoreboards.sort_value,
    shading=crosstables.shading,
    strength_axis=charts.strength_axis,
    learning_curve=charts.learning_curve,
    evaluation_chart=charts.evaluation_chart,
    time_chart=charts.time_chart,
    llr_chart=charts.llr_chart,
    interval_text=formats.interval,
    replay_address=formats.replay_address,
    verdict_text=formats.verdict,
    names=formats.names,
    version_label=formats.version_label,
)


@dataclass(frozen=True)
class PackedReplay:
    """A replay, ready for the page's script."""

    record: Record
    frames: str | None
    """Gzipped JSON in Base64: the whole view's frames, and then each viewer's, by move.

    One frame is much like the last, so a match shrinks to little more than its first frame.
    """
    problem: str | None


def render(template: str, **context: Any) -> str:
    return _templates.get_template(template).render(context)


def pack_replay(replay: ReplayedMatch, logs: bool) -> PackedReplay:
    record = thin_steps(replay.record(logs))
    try:
        views = draw_views(replay, record)
    except InputError as error:
        return PackedReplay(record, None, str(error))
    packed = gzip.compress(json.dumps(views, default=vars).encode(), compresslevel=6, mtime=0)
    return PackedReplay(record, b64encode(packed).decode(), None)
