"""Teaches Jarvis to roll a die: by voice, as /roll, and as a tool for the model."""

import random
from typing import Annotated

from pydantic import Field

from jarvis.skills.base import Context
from jarvis.skills.skill import skill


@skill(r"(?:roll|throw) (?:a|the) (?:(?P<sides>\d+)[- ]sided )?(?:die|dice)", r"[掷扔]一?个?骰子", read_only=True)
def roll(context: Context, sides: Annotated[int, Field(ge=2, le=1000)] = 6) -> str:
    """Roll a die or dice, for a random number."""
    number = random.randint(1, sides)
    return context.localized(f"You rolled {number}.", f"你掷出了{number}点。")
