"""The example tools of the ollama4j documentation, one for each way to make a tool.

Their data is made up. Their docstrings reach the prompt.
"""

import uuid
from decimal import Decimal
from typing import Annotated

from langchain_core.tools import BaseTool
from pydantic import Field

from toolcall_lab.tools.making import as_tools, make_tool
from toolcall_lab.tools.marking import tool

MAX_DIGITS = 1000
RUPEES_PER_LITRE = {"petrol": Decimal("103.00"), "diesel": Decimal("89.50")}
FUEL_PARAMETERS = {
    "location": {"type": "string", "description": "Name of the city", "required": True},
    "fuelType": {"type": "string", "description": "Which fuel", "enum": [*RUPEES_PER_LITRE], "required": True},
}
EMPLOYEE_PARAMETERS = {
    "employee-name": {"type": "string", "description": "Full name", "required": True},
    "employee-address": {"type": "string", "description": "Postal address, if the user gave one"},
    "employee-phone": {"type": "string", "description": "Phone number, if the user gave one"},
}


def fuel_price(location: str, fuelType: str) -> str:
    """Look up what a litre of fuel costs in a city today."""
    return f"A litre of {fuelType} costs {RUPEES_PER_LITRE[fuelType]} rupees in {location} today."


@tool(name="current-weather")
def weather(city: Annotated[str, "Name of the city"]) -> str:
    """Report the weather in a city right now."""
    return f"It is sunny and 24 degrees Celsius in {city}."


class EmployeeDirectory:
    """Find an employee's record by name."""

    def __call__(
        self, employee_name: str, employee_address: str = "not on file", employee_phone: str = "not on file"
    ) -> dict[str, str]:
        identifier = uuid.uuid5(uuid.NAMESPACE_OID, " ".join(employee_name.casefold().split())).hex[:8]
        return {"id": identifier, "name": employee_name, "address": employee_address, "phone": employee_phone}


class Constants:
    @tool(name="compute-pi")
    def pi(self, digits: Annotated[int, Field(ge=0, le=MAX_DIGITS)]) -> str:
        """Compute the constant pi, rounded to a number of decimal places.

        Args:
            digits: How many digits follow the decimal point
        """
        guard = 10**20  # spare digits, which absorb the error of each integer division
        one = 10**digits * guard
        machin = 16 * _arctan_of_inverse(5, one) - 4 * _arctan_of_inverse(239, one)
        rounded = (machin + guard // 2) // guard
        return str(Decimal(f"{rounded}e-{digits}"))


def _arctan_of_inverse(x: int, one: int) -> int:
    """arctan(1/x) in fixed point, by its Taylor series."""
    total, power, term = 0, one // x, 0
    while power:
        total += (-1) ** term * (power // (2 * term + 1))
        power, term = power // (x * x), term + 1
    return total


def demo_tools() -> list[BaseTool]:
    """Return four tools, made from a specification, a typed function, a callable object and a provider class."""
    fuel = make_tool(fuel_price, name="current-fuel-price", parameters=FUEL_PARAMETERS)
    employees = make_tool(EmployeeDirectory(), name="get-employee-details", parameters=EMPLOYEE_PARAMETERS)
    return as_tools([fuel, weather, employees, Constants])
