"""Kilo's command-line program and current extension, which are built on OpenCode and keep its formats."""

from ..opencode.adapter import OpenCode
from ..opencode.stores import Database, Tree


class KiloDatabase(Database):
    names = ("kilo.db", "kilo-*.db")

    def is_mine(self) -> bool:
        return self.is_of_family() and self.is_kilos()


class KiloTree(Tree):
    def is_mine(self) -> bool:
        return self.path.parent.name == "kilo" and self.is_of_family()


class Kilo(OpenCode):
    runtime = "kilo"
    title = "Kilo"
    colour = "#a8a12c"
    stores = (KiloDatabase, KiloTree)
