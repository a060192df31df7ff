"""The numbers are made up, or are the examples of the bodies that issue them."""

import re

import pytest

from debate.text.personal_data import hidden

PERSONAL = [
    *("anna.o'neil+shop@mail.example.co.uk", "JÖRG@müller.example", "anna%40example.com"),
    *("+1 415 555 2671", "(415) 555-2671", "555-123-4567", "415.555.2671", "4155552671"),
    *("555-0101", "415\u2011555\u20112671", "+44 (0)20 7946 0958", "020 7946 0958"),
    *("+4915123456789", "0049 151 23456789", "030/12345678", "06 12 34 56 78", "612 34 56 78"),
    *("98765 43210", "138 0013 8000", "(11) 91234-5678", "090-1234-5678", "07700 900123"),
    *("4111 1111 1111 1111", "4111-1111-1111-1112", "4111111111111111", "3782 822463 10005"),
    *("DE89 3704 0044 0532 0130 00", "GB82WEST12345698765432", "BE68 5390 0754 7034"),
    *("123-45-6789", "078-05-1120", "536 90 4399", "536904399", "QQ 12 34 56 C", "130 692 544"),
    *("390.533.447-05", "12345678Z", "RSSMRA85T10A562S", "2341 2341 2346", "943 476 5919"),
    *("1 84 12 76 451 089 46", "11010519491231002X", "756.9217.0769.85"),
    *("415-5552671", "(415) 5552671"),
]
HARMLESS = [
    *("$1,200,000.50", "$123456789", "2026-12-31 06:18:07", "31.12.2026", "01/02/2026 10 items"),
    *("order 12345678", "3.14159265358", "1990-2020", "500-1000", "2019 2020 2021 2022"),
    *("10 20 30 40 50 60", "1 2 3 4 5 6 7 8 9 10 11", "v1.2.3", "192.168.1.20", "@anna", "E-123"),
    *("550e8400-e29b-41d4-a716-446655440000", "978-0-306-40615-7", "react@18.2.0", "aged 57"),
    "the phone costs 120000",
]


@pytest.mark.parametrize("value", PERSONAL)
def test_a_persons_address_or_number_is_hidden_wherever_it_stands(value):
    dots = re.sub(r"\w", "•", value)
    for frame in ("{}", "Use {} for it.", '{{"to": "Hi,\\n{}\\nBye"}}', "请用{}联系", "A,{},B"):
        assert hidden(frame.format(value)) == frame.format(dots)


@pytest.mark.parametrize("value", HARMLESS)
def test_other_numbers_stay(value):
    assert hidden(f"See {value} here.") == f"See {value} here."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Passport no. X1234567 ran out.", "Passport no. •••••••• ran out."),
        ('{"phone_number": "91234567"}', '{"phone_number": "••••••••"}'),
        ("My card number is 4111111111111112.", "My card number is ••••••••••••••••."),
        ("Account no. 12345678", "Account no. ••••••••"),
        ("4111 1111 1111 1111 12/28", "•••• •••• •••• •••• 12/28"),
        ("415-555-2671/415-555-2672", "•••-•••-••••/•••-•••-••••"),
        ("card 4111 1111 1111 11 [...] the end", "card •••• •••• •••• •• [...] the end"),
    ],
)
def test_a_number_is_found_by_its_label_beside_others_and_where_it_was_clipped(text, expected):
    assert hidden(text) == expected
