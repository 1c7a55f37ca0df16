"""The tools of the `everyday` suite: three small sets over made-up data.

Each result holds a value that a model cannot guess, so a check can tell whether the answer used it.
The docstrings of the tools reach the prompt: editing one changes the experiment.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import yaml

from toolcall_lab.records import Json

_DATA = yaml.load((Path(__file__).with_name("data") / "everyday-tools.yaml").read_bytes(), yaml.CSafeLoader)


def _look_up(what: str, text: str, table: Json) -> tuple[str, Any]:
    """Return the key and value of the entry whose key occurs in `text`, ignoring case, spaces and punctuation."""
    squeezed = re.sub(r"[\W_]", "", text).casefold()
    for key, value in table.items():
        if re.search(rf"(?<!\d){key.casefold()}(?!\d)", squeezed):  # order 12 is not found in "123"
            return key, value
    # The message lists no keys: they would give away the first step of a chained task.
    raise ValueError(f"Unknown {what} {text!r}. Look it up, or ask the user for the exact {what}.")


def current_weather(city: str) -> str:
    """Get the current weather in a city."""
    _, weather = _look_up("city", city, _DATA["weather"])
    return weather


def find_flight(from_city: str, to_city: str) -> str:
    """Find the number of the next flight between two cities."""
    origin, _ = _look_up("city", from_city, _DATA["weather"])
    destination, _ = _look_up("city", to_city, _DATA["weather"])
    for number, flight in _DATA["flights"].items():
        if (flight["origin"], flight["destination"]) == (origin, destination):
            return f"Flight {number}"
    raise ValueError(f"No flight from {origin} to {destination}. Check the cities and their order.")


def flight_details(flight_number: str) -> str:
    """Get a flight's gate and destination."""
    _, flight = _look_up("flight number", flight_number, _DATA["flights"])
    return f"Gate {flight['gate']}, destination {flight['destination']}"


def find_product(name: str) -> str:
    """Get a product's price and SKU."""
    _, product = _look_up("product name", name, _DATA["products"])
    return f"${product['price']}, SKU {product['sku']}"


def check_stock(sku: str) -> str:
    """Get the number of units in stock for a SKU."""
    stock_by_sku = {product["sku"]: product["stock"] for product in _DATA["products"].values()}
    _, units = _look_up("SKU", sku, stock_by_sku)
    return f"{units} in stock"


def order_details(order_number: int) -> str:
    """Get an order's delivery date and its item's SKU."""
    _, order = _look_up("order number", str(order_number), _DATA["orders"])
    product = _DATA["products"][order["product"]]
    return f"Arrives {order['arrives']}, SKU {product['sku']}"


def team_info(team: str) -> str:
    """Get a team's phone extension and headcount."""
    _, entry = _look_up("team", team, _DATA["teams"])
    return f"Extension {entry['extension']}, {entry['headcount']} people"


def find_room(people: int) -> str:
    """Find a meeting room for a number of people."""
    for room, seats in _DATA["rooms"].items():
        if 1 <= people <= seats:
            return f"Room {room}"
    raise ValueError(f"No room for {people} people. Rooms hold 1 to {max(_DATA['rooms'].values())}.")


def book_room(room: str, hour: Annotated[int, "0-23"]) -> str:
    """Book a named room today and get a booking code."""
    _, seats = _look_up("room name", room, _DATA["rooms"])
    if not 0 <= hour <= 23:
        raise ValueError(f"The hour must be from 0 to 23, not {hour}.")
    code = 100 + (seats * 211 + hour * 37) % 900  # three digits that cannot be guessed, and are the same in every run
    return f"Booked, code R{code}"


TOOL_SETS: dict[str, list[Callable[..., Any]]] = {
    "travel": [current_weather, find_flight, flight_details],
    "shop": [find_product, check_stock, order_details],
    "office": [team_info, find_room, book_room],
}
