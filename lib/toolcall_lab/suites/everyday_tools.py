"""The tools of the `everyday` suite: three small sets over made-up data.

Each result holds a value that a model cannot guess, so a check can tell whether the answer used it.
The docstrings of the tools reach the prompt: editing one changes the experiment.
"""

import re
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

T = TypeVar("T")

_WEATHER = {
    "Oslo": "-7 °C, snow",
    "Paris": "13 °C, drizzle",
    "Lisbon": "27 °C, sunny",
    "Madrid": "34 °C, clear",
    "Dublin": "9 °C, windy",
    "Vienna": "11 °C, fog",
    "Rome": "29 °C, sunny",
    "Berlin": "6 °C, cloudy",
    "Prague": "14 °C, showers",
    "Athens": "33 °C, clear",
    "Tokyo": "19 °C, rain",
    "Cairo": "38 °C, hazy",
}
_FLIGHTS = {  # origin, destination, gate
    "NK482": ("Oslo", "Rome", "B14"),
    "VT917": ("Dublin", "Vienna", "C27"),
    "QL356": ("Berlin", "Athens", "D31"),
    "ZR208": ("Paris", "Cairo", "E46"),
    "HM731": ("Madrid", "Prague", "A23"),
    "JD594": ("Lisbon", "Tokyo", "F38"),
    "WB163": ("Prague", "Dublin", "G52"),
}
_PRODUCTS = {  # SKU, price, units in stock
    "kettle": ("K482", 34.95, 73),
    "toaster": ("T917", 41.75, 58),
    "lamp": ("L356", 27.49, 126),
    "backpack": ("B208", 62.35, 47),
    "umbrella": ("U731", 18.65, 214),
    "blender": ("D594", 83.25, 39),
    "pillow": ("P163", 23.85, 167),
}
_ORDERS = {  # delivery date, product
    "5120": ("March 19", "backpack"),
    "6384": ("June 23", "blender"),
    "7751": ("April 17", "umbrella"),
    "8046": ("July 26", "kettle"),
    "9273": ("October 14", "pillow"),
}
_TEAMS = {  # phone extension, headcount
    "finance": (4417, 7),
    "legal": (2963, 3),
    "design": (5138, 13),
    "marketing": (7624, 17),
    "sales": (3859, 26),
    "payroll": (6072, 4),
}
_ROOMS = {"Juniper": 4, "Basalt": 8, "Kestrel": 14, "Saffron": 30}  # seats, smallest room first


def _look_up(what: str, text: str, table: dict[str, T]) -> tuple[str, T]:
    """The entry whose key occurs in `text`, ignoring case, spaces and punctuation."""
    squeezed = re.sub(r"[\W_]", "", text).casefold()
    for key, value in table.items():
        if re.search(rf"(?<!\d){key.casefold()}(?!\d)", squeezed):
            return key, value
    # The message lists no keys: they would give away the first step of a chained task.
    raise ValueError(f"Unknown {what} {text!r}. Look it up, or ask the user for the exact {what}.")


def current_weather(city: str) -> str:
    """Get the current weather in a city."""
    return _look_up("city", city, _WEATHER)[1]


def find_flight(from_city: str, to_city: str) -> str:
    """Find the number of the next flight between two cities."""
    origin, destination = (_look_up("city", city, _WEATHER)[0] for city in (from_city, to_city))
    for number, (start, end, _) in _FLIGHTS.items():
        if (start, end) == (origin, destination):
            return f"Flight {number}"
    raise ValueError(f"No flight from {origin} to {destination}. Check the cities and their order.")


def flight_details(flight_number: str) -> str:
    """Get a flight's gate and destination."""
    _, (_, destination, gate) = _look_up("flight number", flight_number, _FLIGHTS)
    return f"Gate {gate}, destination {destination}"


def find_product(name: str) -> str:
    """Get a product's price and SKU."""
    _, (sku, price, _) = _look_up("product name", name, _PRODUCTS)
    return f"${price}, SKU {sku}"


def check_stock(sku: str) -> str:
    """Get the number of units in stock for a SKU."""
    _, units = _look_up("SKU", sku, {code: units for code, _, units in _PRODUCTS.values()})
    return f"{units} in stock"


def order_details(order_number: int) -> str:
    """Get an order's delivery date and its item's SKU."""
    _, (date, product) = _look_up("order number", str(order_number), _ORDERS)
    return f"Arrives {date}, SKU {_PRODUCTS[product][0]}"


def team_info(team: str) -> str:
    """Get a team's phone extension and headcount."""
    _, (extension, headcount) = _look_up("team", team, _TEAMS)
    return f"Extension {extension}, {headcount} people"


def find_room(people: int) -> str:
    """Find a meeting room for a number of people."""
    for room, seats in _ROOMS.items():
        if 1 <= people <= seats:
            return f"Room {room}"
    raise ValueError(f"No room for {people} people. Rooms hold 1 to {max(_ROOMS.values())}.")


def book_room(room: str, hour: Annotated[int, "0-23"]) -> str:
    """Book a named room today and get a booking code."""
    _, seats = _look_up("room name", room, _ROOMS)
    if not 0 <= hour <= 23:
        raise ValueError(f"The hour must be from 0 to 23, not {hour}.")
    return f"Booked, code R{100 + (seats * 211 + hour * 37) % 900}"


TOOL_SETS: dict[str, list[Callable[..., Any]]] = {
    "travel": [current_weather, find_flight, flight_details],
    "shop": [find_product, check_stock, order_details],
    "office": [team_info, find_room, book_room],
}
