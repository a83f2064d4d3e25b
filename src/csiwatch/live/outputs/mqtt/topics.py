"""Where each device's messages go. No link's name starts with an underscore."""

import hashlib
from dataclasses import dataclass

from csiwatch.site.names import name_key


@dataclass(frozen=True)
class Topics:
    root: str
    id: str
    prefix: str
    """Home Assistant's discovery prefix."""

    @staticmethod
    def of_link(link: str, prefix: str) -> "Topics":
        return Topics(f"csiwatch/{link}", f"csiwatch_{link}", prefix)

    @staticmethod
    def of_home(name: str, prefix: str) -> "Topics":
        return Topics(f"csiwatch/_home/{name}", f"csiwatch__{name}", prefix)

    def __truediv__(self, leaf: str) -> str:
        return f"{self.root}/{leaf}"

    @property
    def announcement(self) -> str:
        return f"{self.prefix}/device/{self.id}/config"

    def announcement_of(self, platform: str, part: str) -> str:
        """For a room or an entity that may be removed by itself."""
        return f"{self.prefix}/{platform}/{self.id}/{part}/config"

    @property
    def filters(self) -> list[str]:
        """These match all that the device ever retains."""
        return [self / "#", self.announcement, self.announcement_of("+", "+")]


def resident_id(name: str) -> str:
    """A name may hold any character, and a topic may not."""
    return hashlib.sha256(name_key(name).encode()).hexdigest()[:12]
