import pytest

from pagekin.core.dates import iso_date
from pagekin.crawler.html.parse import parse_html


@pytest.mark.parametrize(
    "spelled",
    [
        "2024-03-25T08:00:00+08:00",
        "2024/3/25",
        "2024年3月25日 8:00",
        "20240325",
        "25.03.2024",
        "3/25/2024",
        "25/3/2024",
        "March 25th, 2024",
        "Mon, 25 Mar 2024 08:00:00 GMT",
        "25-Mar-2024",
        "1711353600",
        "1711353600000",
        "45376",
    ],
)
def test_a_table_and_a_page_read_a_date_alike(spelled):
    assert iso_date(spelled) == "2024-03-25"
    assert parse_html(f'<meta name="date" content="{spelled}">').date == "2024-03-25"


@pytest.mark.parametrize("spelled", ["01/02/2024", "2024-02-30", "2024", "yesterday"])
def test_a_doubtful_date_is_not_guessed(spelled):
    assert iso_date(spelled) == ""


def test_a_byline_is_not_dated_by_the_history_in_its_text():
    assert parse_html("<h1>国庆</h1><p>1949年10月1日以来，写于 31.12.2020</p>").date == "2020-12-31"
