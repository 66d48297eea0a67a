"""The command's options, built from their declarations. One that is left out is not passed on."""

from typing import Any

import click

from freewidth.option_checks import options_of
from freewidth.options import KINDS, RUN, TASK, TOPICS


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


def parameters_for(function: str, output_help: str, *own: TopicOption) -> list[click.Parameter]:
    """FILE, and the options of the API's function of that name."""
    options = [
        TopicOption(["-k"], topic=TASK, metavar="N", help="How many rows to choose.", type=int, required=True)
    ]
    for option in (option for kind in KINDS for option in options_of(kind).values()):
        if option.topic and option.only in ("", function):
            is_switch = not option.metavar
            negation = f"/--no-{option.flag[2:]}" if is_switch and option.default is not False else ""
            settings: dict[str, Any] = (
                {"is_flag": True, "default": None}
                if is_switch
                else {"metavar": option.metavar, "type": option.type, "multiple": option.multiple}
            )
            names = [option.flag + negation, option.keyword]
            options.append(TopicOption(names, topic=option.topic, help=option.help, **settings))
    options += [
        TopicOption(
            ["--json", "as_json"], topic=RUN, is_flag=True, help="Print the result as JSON, and nothing else."
        ),
        TopicOption(
            ["-o", "--output", "outputs"], topic=RUN, metavar="FILE", multiple=True, help=output_help
        ),
        *own,
    ]
    return [click.Argument(["file"]), *sorted(options, key=lambda option: TOPICS.index(option.topic))]
