"""A seeded physical model of people moving in a room, as a cheap Wi-Fi radio would see them."""

from csiwatch.simulation.body import Person
from csiwatch.simulation.month import Month
from csiwatch.simulation.overlay import add_breathing, add_movement
from csiwatch.simulation.resting import rest
from csiwatch.simulation.scenarios import ACTIONS, Home, trial
from csiwatch.simulation.scene import Movement, Scene, TimeInRoom

__all__ = [
    "ACTIONS",
    "Home",
    "Month",
    "Movement",
    "Person",
    "Scene",
    "TimeInRoom",
    "add_breathing",
    "add_movement",
    "rest",
    "trial",
]
