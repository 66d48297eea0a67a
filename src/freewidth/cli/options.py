"""The options, by topic. Defaults and checks belong to the API, so an option left out is not passed on."""

from collections.abc import Callable, Iterable
from typing import Any

import click

from freewidth.geometry.metrics import METRICS
from freewidth.objectives.table import NAMES as OBJECTIVES
from freewidth.options import FAMILIES, SCALES
from freewidth.quota.terms import RULES

Decorator = Callable[[Any], Any]


class TopicOption(click.Option):
    """An option that `--help` lists under a heading."""

    def __init__(self, *args: Any, topic: str, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.topic = topic


class TopicCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        topics: dict[str, list[tuple[str, str]]] = {}
        topic = "Options"
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (entry := parameter.get_help_record(ctx)):
                topic = getattr(parameter, "topic", topic)  # a plain option joins the one before it
                topics.setdefault(topic, []).append(entry)
        for topic, entries in topics.items():
            with formatter.section(topic):
                formatter.write_dl(entries, col_max=24)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user gave. A repeatable one that was given once is passed as it was typed."""
    return {
        name: value[0] if isinstance(value, tuple) and len(value) == 1 else value
        for name, value in options.items()
        if value is not None and value != ()
    }


def _topic(name: str) -> Callable[..., Decorator]:
    def option(flags: str, metavar: str | None, text: str, **settings: Any) -> Decorator:
        kind = {"metavar": metavar} if metavar else {"is_flag": True, "default": None}
        return click.option(*flags.split(), cls=TopicOption, topic=name, help=text, **kind, **settings)

    return option


def _together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _one_of(choices: Iterable[str]) -> str:
    first, *others = choices
    return f"{first} (default), {', '.join(others)}."


_task = _topic("What to choose")
_quota = _topic("Quota")
_pool = _topic("Pool and distance")
_file = _topic("Reading FILE (worked out unless given)")
_more = _topic("Further measurements")
_run = _topic("Running and output")

_TASK = _together(
    click.argument("file"),
    _task("-k", "N", "How many rows to choose.", type=int, required=True),
    _task("--objective", "NAME", _one_of(OBJECTIVES)),
    _task("--score", "COL", "Choose by the mean of this column."),
    _task("--lower-is-better", None, "A low score is a good one."),
    _task(
        "--diversity", "W", "Blend the score with mean distance, which gets weight W (0 to 1).", type=float
    ),
    _task("--include", "IDS", "Rows that must be chosen: A,B or @file.", multiple=True),
    _task("--exclude", "IDS", "Rows that leave the pool: A,B or @file.", multiple=True),
)
_QUOTA = _together(
    _quota(
        "--group", "COL", "The group column; repeatable. age:25,60 cuts numbers into bands.", multiple=True
    ),
    _quota("--intersect", None, "Cross the group columns into one."),
    _quota("--shares", "SHARES", "pool (default), equal, or targets: f=0.5,m=0.5.", multiple=True),
    _quota("--apportion", "RULE", _one_of(RULES)),
    _quota("--at-least", "N", "A floor for every group.", type=int),
    _quota("--at-most", "N", "A cap for every group.", type=int),
)
_POOL = _together(
    _pool("--metric", "NAME", _one_of(METRICS)),
    _pool("--scale", "NAME", _one_of(SCALES)),
    _pool(
        "--features", "A,B", "The columns to measure distance on. Default: the numeric ones.", multiple=True
    ),
    _pool("--ignore", "A,B", "Columns to leave out of the distance.", multiple=True),
    _pool("--id", "COL", "The column of row ids."),
    _pool("--labels", "TABLE", "Groups, ids and scores for FILE, joined by id or else row for row."),
    _pool("--drop-missing", None, "Drop rows with a missing feature or label."),
    _file("--sheet", "NAME", "The workbook's sheet, by name or position."),
    _file("--encoding", "NAME", "The text encoding, such as utf-8 or cp1250."),
    _file("--header/--no-header", None, "Whether the first line names the columns."),
    _file("--separator", "SIGN", "One sign, or comma, semicolon, tab, space."),
    _file("--decimal", "SIGN", "The decimal mark: point or comma."),
    _file("--skip-rows", "N", "Lines above the table.", type=int),
    _file("--skip-footer", "N", "Rows at the end that are not data.", type=int),
)
_RUN = _together(
    _run("--time-limit", "S", "Seconds for the solve (default 60); then bounds are given.", type=float),
    _run("--workers", "N", "Cores to use. Default: all.", type=int),
    _run("--seed", "N", "Seed of the search and of any lottery (default 0).", type=int),
    _run("--show-pool", None, "Draw the rows that were not chosen too, each with its group."),
    _run("--json as_json", None, "Print the result as JSON, and nothing else."),
)

measure_options = _together(
    _TASK,
    _QUOTA,
    _quota("--vary", "FAMILY", f"{_one_of(FAMILIES)} With caps, one cap on every group is lowered."),
    _quota("--caps", "5,4,3", "The levels of --vary caps."),
    _POOL,
    _more("--max-cost", "SHARE", "Also find the last level that costs no more (0.01 is 1%).", type=float),
    _more("--diagnostics", None, "Add the study's measures of this pool."),
    _more("--resample", "N", "See how M* moves over N seeded 90% subsamples.", type=int),
    _more("--by", "COL", "Measure one curve for each value of this column."),
    _more("--scheduler", "ADDRESS", "Run --by or --resample on this Dask cluster."),
    _RUN,
    _run("-o --output outputs", "FILE", "Write .json, .csv, .html, .png or .svg; repeatable.", multiple=True),
)
select_options = _together(
    _TASK,
    _QUOTA,
    _quota("--seats", "M", "The level: 0 to k (default k), or free for the largest proven free."),
    _quota(
        "--floor floors",
        "LABEL=N",
        "At least N rows of a group; repeatable. Also COL:LABEL=N.",
        multiple=True,
    ),
    _quota("--cap caps", "LABEL=N", "At most N rows of a group; repeatable.", multiple=True),
    _POOL,
    _RUN,
    _run(
        "-o --output outputs",
        "FILE",
        "Write the rows (.csv, .tsv, .xlsx, .parquet) or the result (.json, .html, .png, .svg); repeatable.",
        multiple=True,
    ),
)
