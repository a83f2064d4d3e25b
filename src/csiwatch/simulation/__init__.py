"""A seeded physical model of people moving in a room, as a cheap Wi-Fi radio would see them.

- **The room** is a box of 4.5 to 8 m by 3.5 to 6 m, with the direct path, its six mirror images,
  eight pieces of furniture and three late echoes. On another day half of the furniture has moved by
  about 0.7 m and the receiver by 1 cm, and the echoes have new phases. A wall costs 9 dB.
- **A body** is ten points, each lit directly and over walls, echoes and furniture. The trunk shades
  the direct path. Actions are poses joined by minimum-jerk movements. The truth runs from the first
  instant of movement to the last.
- **A gait** has the eight traits of `Person`, which vary between people, days and walks as
  `simulation/body.py` lists. They are round figures for healthy adults, fitted to no data.
- **A resting person** breathes 11 to 19 times a minute, irregularly, with sighs and pauses. A
  sitter fidgets about every 90 s, and a sleeper turns every 25 minutes. These too are round
  figures.
- **A fan** has three blades at 12 to 22 turns a second, and does not swing. **A robot** drives at
  0.3 m/s and rests. **A pet** (`clutter.roaming_pet`) walks and rests, and never runs or jumps;
  nothing in it was measured on an animal.
- **The radio** is an Intel 5300 (5.32 GHz, 30 subcarriers, three antennas) or an ESP32 (2.437 GHz,
  51 subcarriers, one antenna), with gain steps, random phase, noise, drift, rounding, timing jitter
  and up to 5 % packet loss. Each seed draws its own, so some are much noisier than others.
- **Faults** are packets that hop to a second channel state, corrupt packets, and quarter-turn phase
  jumps. `faults=False` leaves them out.

It lacks swaying while standing, doors, changes of antenna order or stream count, several senders,
and radios that hop in most packets.
"""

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
