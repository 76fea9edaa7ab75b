"""The same small record in each format."""

FORMATS = ("md", "rst", "adoc")
_LINKS = {"md": "[{0}]({1})", "rst": "`{0} <{1}>`__", "adoc": "link:{1}[{0}]"}


def path(number, form, words="title"):
    return f"docs/adr/{number:04}-{words}-{'abcdefgh'[number]}.{form}"


def link(form, label, target):
    return _LINKS[form].format(label, target)


def record(number, form, status="Accepted", more=""):
    def heading(text, level):
        if form == "rst":
            return f"{text}\n{'=-'[level - 1] * len(text)}\n\n"
        return f"{('#' if form == 'md' else '=') * level} {text}\n\n"

    sections = {
        "Status": status,
        "Context": "Café.",
        "Decision": "Queue.",
        "Consequences": f"Later.\n\n{more}",
    }
    body = "".join(f"{heading(name, 2)}{text}\n\n" for name, text in sections.items())
    return (heading(f"{number}. Title {number}", 1) + body).rstrip() + "\n"


def stock(repo, form):
    for number in (1, 2):
        repo.write(path(number, form), record(number, form))
    repo.commit()
