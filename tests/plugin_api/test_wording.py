from string import Formatter

import pytest

from monitor.plugin_api.wording import table


def fields(value):
    return [
        {name for _, name, _, _ in Formatter().parse(text) if name}
        for text in ([value] if isinstance(value, str) else value)
    ]


@pytest.mark.parametrize(
    "package", ["monitor.plugin_api.wording", "monitor.web.console", "monitor_telegram"]
)
def test_both_languages_say_everything_with_the_same_blanks(package):
    english, spanish = (
        {k: fields(v) for k, v in table(package, la).items()} for la in ("en", "es")
    )
    assert english == spanish
