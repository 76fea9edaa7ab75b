POSTGRES = """## Context

Orders and invoices need transactions across several tables, and the analysts query them with SQL.

## Decision

We store orders in PostgreSQL, on one primary with a streaming replica.
MySQL lacks transactional schema changes.

## Consequences

Somebody has to watch vacuum and replication lag.
"""
QUEUE = """## Context

Sending confirmation emails during checkout makes the request slow.

## Decision

Background jobs go through RabbitMQ, with retries and a dead-letter queue.
"""


def write_record(repo, name, title, body="", status="Accepted", fields=""):
    text = f"# {title}\n\n- **Status:** {status}\n- **Date:** 2025-01-02\n{fields}\n{body}"
    return repo.write(f"docs/adr/{name}.md", text)


def stock_records(repo):
    write_record(repo, "0001-postgres", "Use PostgreSQL for orders", POSTGRES)
    write_record(repo, "0002-queue", "Run jobs on RabbitMQ", QUEUE)
    return repo
