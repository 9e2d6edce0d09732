"""Broken rules, and the status that they give a file (rules.md)."""

WARNINGS = {"Q002"}
UNSUPPORTED = {"C003", "C009", "T001", "O001"}
LIMIT = {"C014"}


class Stop(Exception):
    """What follows rests on a part that is faulty."""


class Findings:
    def __init__(self) -> None:
        self.rules: list[str] = []

    def require(self, condition: object, rule: str) -> bool:
        """Notes the rule unless the condition holds, and says whether it does."""
        if not condition and rule not in self.rules:
            self.rules.append(rule)
        return bool(condition)

    def require_or_stop(self, condition: object, rule: str) -> None:
        if not self.require(condition, rule):
            raise Stop

    def stop_if_any(self) -> None:
        if self.rules:
            raise Stop

    @property
    def status(self) -> str:
        errors = set(self.rules) - WARNINGS
        if errors - UNSUPPORTED - LIMIT:
            return "invalid"
        if errors & UNSUPPORTED:
            return "unsupported"
        return "limit" if errors else "valid"
