"""One name for the many labels of a field or a section."""

import functools
import re

_SYNONYMS = {
    "status": "state, current status, adr status, decision status, statut, état, estado, stato, статус, "
    "ステータス, 状態, 状态, 狀態, 상태",
    "created": "created date, created on, creation, date started, started, start date, création, créé le, "
    "date de création, erstellt, erstellt am, fecha de creación, data de criação, 作成日",
    "date": "revdate, date of decision, entscheidungsdatum, date de décision, datum, data, "
    "fecha, дата, 日付, 日期, 날짜",
    "title": "titel, titre, título, titolo",
    "supersedes": "supercedes, supersede, replaces, obsoletes, sostituisce, vervangt, заменяет, "
    "ersetzt, remplace, reemplaza a, substitui",
    "superseded_by": "superceded by, superseeded by, supersededby, replaced by, obsoleted by, ersetzt durch, "
    "remplacé par, reemplazado por, substituído por",
    "enforced_by": "enforcedby",
    "guard_tests": "guard test, guard test s, guardtests",
    "deciders": "decider, decision makers, decision maker",
    "context": "context and problem statement, context problem statement, context and problem, "
    "problem statement, problem, background, kontext, kontext und problemstellung, contexte, contexto, "
    "contesto, контекст, コンテキスト, 背景, 文脈, 上下文, 맥락, 배경",
    "decision": "decision outcome, decisions, the decision, outcome, chosen option, chosen solution, "
    "decision made, final decision, proposed decision, resolution, entscheidung, décision, decisión, "
    "decisão, decisione, besluit, решение, 決定, 決定事項, 決定内容, 决策, 决定, 결정",
    "options": "options envisagées, options considérées, opzioni considerate, alternatieven, "
    "betrachtete optionen, considered options, options considered, "
    "alternatives, alternatives considered, "
    "considered alternatives, rejected alternatives, alternativen, optionen, alternativas, opciones, "
    "alternativas consideradas, альтернативы, 選択肢, 代替案, 备选方案, 대안",
    "consequences": "consequence, implications, konsequenzen, conséquences, consecuencias, "
    "consequências, conseguenze, "
    "gevolgen, последствия, 結果, 影響, 后果, 影响, 결과",
}
_NAMES = {label: name for name, labels in _SYNONYMS.items() for label in labels.split(", ")}
CORE_SECTIONS = ("context", "decision", "options", "consequences")


@functools.lru_cache(maxsize=4096)
def fold(label: str) -> str:
    """`2. Decision Outcome` is `decision`, and `Affected paths` is `affected_paths`."""
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"^\W*(?:\d+\.)*\d+[.)]?\s", "", label).casefold()))
    if words in _NAMES:
        return _NAMES[words]
    # A bilingual label: "背景 (Context)" or "Statut / Status".
    if not label.isascii() and len(halves := re.split(r"[(（/]", label)) == 2:
        known = [name for name in map(fold, halves) if name in _SYNONYMS]
        if known:
            return known[0]
    return words.replace(" ", "_")
