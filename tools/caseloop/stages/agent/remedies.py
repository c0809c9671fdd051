"""What was done about a cause before."""

from collections.abc import Sequence

from caseloop.formats.fixes import Fix
from caseloop.formats.glossary import Glossary
from caseloop.formats.graph import Entity, cited_cases
from caseloop.matching.topology import Topology
from caseloop.text.terms import fold

_FIXES = 5


class Remedies:
    def __init__(self, topology: Topology, fixes: Sequence[Fix], glossary: Glossary) -> None:
        self._topology = topology
        self._stored: dict[str, list[str]] = {}
        for fix in fixes:
            self._stored.setdefault(glossary.preferred(fix.root_cause).casefold(), []).append(
                fix.fix_description
            )

    def of(self, cause: Entity, closest: Sequence[str] = ()) -> tuple[str, ...]:
        """Return the graph's actions, those of the `closest` cases first, and then the fix DB's."""
        ranks = {case: rank for rank, case in enumerate(closest)}
        actions = [node for node in self._topology.sources(cause.id, "PREVENTS") if node.type == "Action"]
        actions.sort(key=lambda node: min((ranks.get(c, len(ranks)) for c in cited_cases(node)), default=0))
        fixes = [node.label for node in actions[:_FIXES]]
        stored = self._stored.get(cause.label.casefold(), [])[:_FIXES]
        fixes += [fix for fix in stored if fix and not any(step in fix for step in fixes)]
        return tuple({fold(fix): fix for fix in fixes}.values())[:_FIXES]
