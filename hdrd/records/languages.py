"""The words that hdr writes into a record, in the languages that it reads."""

import re
from collections import Counter
from collections.abc import Iterable

Words = dict[str, str]
_KEYS = (
    *("proposed", "accepted", "superseded", "rejected", "deprecated", "by", "on", "supersedes"),
    *("status", "date", "context", "decision", "options", "consequences"),
)
_ROWS = (
    "proposed|accepted|superseded|rejected|deprecated|by|on|Supersedes"
    "|Status|Date|Context|Decision|Alternatives considered|Consequences",
    "vorgeschlagen|akzeptiert|ersetzt|abgelehnt|veraltet|durch|am|Ersetzt"
    "|Status|Datum|Kontext|Entscheidung|Alternativen|Konsequenzen",
    "proposé|accepté|remplacé|rejeté|déprécié|par|le|Remplace"
    "|Statut|Date|Contexte|Décision|Options envisagées|Conséquences",
    "propuesto|aceptado|reemplazado|rechazado|obsoleto|por|el|Reemplaza a"
    "|Estado|Fecha|Contexto|Decisión|Alternativas|Consecuencias",
    "proposto|aceito|substituído|rejeitado|obsoleto|por|em|Substitui"
    "|Status|Data|Contexto|Decisão|Alternativas|Consequências",
    "proposto|accettato|sostituito|rifiutato|obsoleto|da|il|Sostituisce"
    "|Stato|Data|Contesto|Decisione|Opzioni considerate|Conseguenze",
    "voorgesteld|geaccepteerd|vervangen|afgewezen|verouderd|door|op|Vervangt"
    "|Status|Datum|Context|Besluit|Alternatieven|Gevolgen",
    "предложено|принято|заменено|отклонено|устарело|на|—|Заменяет"
    "|Статус|Дата|Контекст|Решение|Альтернативы|Последствия",
    "提案中|承認済み|置換済み|却下|非推奨|→|—|Supersedes|ステータス|日付|コンテキスト|決定|選択肢|結果",
    "提议|已接受|已取代|已拒绝|已废弃|→|—|Supersedes|状态|日期|背景|决策|备选方案|后果",
    "제안됨|승인됨|대체됨|거부됨|폐기됨|→|—|Supersedes|상태|날짜|맥락|결정|대안|결과",
)
LANGUAGES: list[Words] = [dict(zip(_KEYS, row.split("|"), strict=True)) for row in _ROWS]
ENGLISH = LANGUAGES[0]
_ALSO = {
    "akzeptiert": "angenommen entschieden beschlossen entwurf verworfen abgelöst",
    "accepté": "approuvé adopté validé brouillon obsolète",
    "aceptado": "aprobado sustituido",
    "aceito": "aprovado",
    "承認済み": "承認 採用 採択 提案 廃止",
    "已接受": "接受 采纳 已采纳 已通过 草案",
    "승인됨": "승인 채택 채택됨 수락됨 제안",
}


def _stem(word: str) -> str:
    """Without the ending that gives its gender."""
    return re.sub(r"(?<=é)e$|(?<=[dt])[oa]$|[оа]$", "", word.casefold())


_KNOWN = [
    {_stem(word) for key, word in words.items() if key not in ("by", "on")}
    | set(map(_stem, _ALSO.get(words["accepted"], "").split()))
    for words in LANGUAGES
]


def language_of(texts: Iterable[str]) -> Words:
    """The language that most of these statuses or headings open in. English wins a tie."""
    stems = [_stem(word[0]) for text in texts if (word := re.search(r"[^\W\d_]+", text))]
    votes = Counter({at: sum(stem in known for stem in stems) for at, known in enumerate(_KNOWN)})
    return LANGUAGES[votes.most_common(1)[0][0]]
