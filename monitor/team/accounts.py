"""Moderators' accounts, and the tokens that they sign in with."""

import secrets
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import timedelta
from typing import Literal

from sqlmodel import col, delete, select

from monitor.plugin_api.errors import InputError
from monitor.plugin_api.moderation import CaseError, Moderator
from monitor.store.database import Transaction, read_only, read_only_unless
from monitor.store.tables import Account, Token
from monitor.team import audit

TokenKind = Literal["sign_in", "invitation", "pairing"]
LIFETIMES = {"sign_in": timedelta(7), "invitation": timedelta(2), "pairing": timedelta(7)}
MAX_NAME_CHARS = 64


def plain_name(name: str) -> str:
    """Normalise a name, so that names can be compared."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


def _key(tx: Transaction, name: str) -> bytes:
    return tx.keys.lookup("account", plain_name(name))


def _moderator(tx: Transaction, account: Account) -> Moderator:
    fields = tx.keys.open(account.profile, account.key)
    scope = None if fields["communities"] is None else tuple(fields["communities"])
    return Moderator(**fields | {"id": account.id, "communities": scope})


def _save(tx: Transaction, account: Account, moderator: Moderator) -> Moderator:
    account.profile = tx.keys.seal(asdict(moderator), account.key)
    account.changed = True
    tx.session.add(account)
    tx.session.flush()
    return replace(moderator, id=account.id)


def _find(tx: Transaction, key: bytes) -> Account | None:
    return tx.session.exec(select(Account).where(Account.key == key)).first()


@read_only
def get(tx: Transaction, number: int | None) -> Moderator | None:
    """Return a moderator, or None if there is none or they have been removed."""
    account = None if number is None else tx.session.get(Account, number)
    return None if account is None or account.removed else _moderator(tx, account)


def name_of(tx: Transaction, number: int | None) -> str | None:
    return None if number is None else _moderator(tx, tx.session.get_one(Account, number)).name


@read_only
def named(tx: Transaction, name: str, removed_too: bool = False) -> Moderator | None:
    account = _find(tx, _key(tx, name))
    return _moderator(tx, account) if account and (removed_too or not account.removed) else None


@read_only
def team(tx: Transaction, community: str | None = None) -> list[Moderator]:
    present = tx.session.exec(select(Account).where(~col(Account.removed)))
    everyone = sorted((_moderator(tx, a) for a in present), key=lambda m: m.name.casefold())
    return [m for m in everyone if community is None or m.serves(community)]


def appoint(
    tx: Transaction,
    name: str,
    admin: bool,
    communities: Sequence[str] | None,
    by: Moderator | None = None,
) -> Moderator:
    """Create an account, or change one's role and communities."""
    name = name.strip()
    if not (0 < len(name) <= MAX_NAME_CHARS and name.isprintable()):
        raise InputError(f"a moderator's name has 1 to {MAX_NAME_CHARS} printable characters")
    account = _find(tx, _key(tx, name)) or Account(key=_key(tx, name), profile=b"")
    # A removed name may now be someone else's, who must not inherit a chat account.
    kept = _moderator(tx, account) if account.profile and not account.removed else Moderator(0, "")
    account.removed = False
    scope = None if communities is None else tuple(communities)
    moderator = _save(tx, account, replace(kept, name=name, admin=admin, communities=scope))
    audit.record(tx, by, "appointed", subject=moderator.id)
    return moderator


def link_member(tx: Transaction, number: int, community: str, user: str, by: Moderator) -> None:
    """Record a moderator's own user id in a community. An empty one removes the link."""
    account = tx.session.get_one(Account, number)
    before = _moderator(tx, account)
    ids = {name: own for name, own in {**before.member_ids, community: user}.items() if own}
    _save(tx, account, replace(before, member_ids=ids))
    audit.record(tx, by, "linked", subject=number)


def remove(tx: Transaction, number: int, by: Moderator | None = None) -> None:
    """Remove a moderator. Their handles stay, so that pressing a button cannot enrol them again."""
    account = tx.session.get_one(Account, number)
    account.removed, account.changed, account.password = True, True, None
    tx.session.exec(delete(Token).where(col(Token.account_id) == number))
    audit.record(tx, by, "removed", subject=number)


def issue_token(tx: Transaction, kind: TokenKind, number: int) -> str:
    """Return a new secret and store only its hash. A new one-time code cancels the last."""
    if kind != "sign_in":
        tx.session.exec(
            delete(Token).where(col(Token.account_id) == number, col(Token.kind) == kind)
        )
    secret = secrets.token_urlsafe(24)
    key, expiry = tx.keys.lookup("pass", kind, secret), tx.now + LIFETIMES[kind]
    tx.session.add(Token(key=key, kind=kind, account_id=number, expires_at=expiry))
    return secret


@read_only_unless("use_up")
def verify_token(
    tx: Transaction, kind: TokenKind, secret: str, *, use_up: bool = False
) -> Moderator | None:
    found = tx.session.get(Token, tx.keys.lookup("pass", kind, secret))
    if found is None or found.expires_at <= tx.now:
        return None
    if use_up:
        tx.session.delete(found)
    return get(tx, found.account_id)


@read_only
def password_hash(tx: Transaction, name: str) -> str | None:
    account = _find(tx, _key(tx, name))
    return (
        str(tx.keys.open(account.password, account.key)) if account and account.password else None
    )


def sign_in(tx: Transaction, name: str, hashed: str) -> str | None:
    """Return a session token, unless the password has changed since it was checked."""
    moderator = named(tx, name)
    if moderator is None or password_hash(tx, name) != hashed:
        return None
    audit.record(tx, moderator, "signed_in")
    return issue_token(tx, "sign_in", moderator.id)


def accept(tx: Transaction, invitation: str, hashed: str) -> str | None:
    """Set a password, sign out every other browser, and sign this one in."""
    moderator = verify_token(tx, "invitation", invitation, use_up=True)
    if moderator is None:
        return None
    account = tx.session.get_one(Account, moderator.id)
    account.password = tx.keys.seal(hashed, account.key)
    theirs = (col(Token.account_id) == account.id) & (col(Token.kind) == "sign_in")
    tx.session.exec(delete(Token).where(theirs))
    audit.record(tx, moderator, "set_password")
    return issue_token(tx, "sign_in", account.id)


def _find_by_handle(tx: Transaction, platform: str, user: str) -> Account | None:
    everyone = tx.session.exec(select(Account))
    return next((a for a in everyone if _moderator(tx, a).handles.get(platform) == user), None)


def enrol(tx: Transaction, platform: str, user: str, name: str, community: str) -> Moderator:
    """Find or create the account of someone in the team's chat. An admin's limits still apply."""
    account = _find_by_handle(tx, platform, user)
    if account and (account.removed or _moderator(tx, account).named):
        if (moderator := get(tx, account.id)) and moderator.serves(community):
            return moderator
        raise CaseError("not_allowed")
    # The key is random, since anyone can take the display name of a moderator in the chain.
    account = account or Account(key=secrets.token_bytes(32), profile=b"")
    new = Moderator(0, "", False, (), {platform: user}, named=False)
    before = _moderator(tx, account) if account.profile else new
    scope = tuple(dict.fromkeys([*(before.communities or ()), community]))
    after = replace(before, name=name[:MAX_NAME_CHARS], communities=scope)
    return before if after == before else _save(tx, account, after)


def pair(tx: Transaction, code: str, platform: str, user: str) -> Moderator:
    """Use up a pairing code, and link the platform's user to the moderator it was made for."""
    moderator = verify_token(tx, "pairing", code, use_up=True)
    if moderator is None:
        raise CaseError("bad_code")
    if (other := _find_by_handle(tx, platform, user)) and other.id != moderator.id:
        before = _moderator(tx, other)
        rest = {name: handle for name, handle in before.handles.items() if name != platform}
        _save(tx, other, replace(before, handles=rest))
        if not before.named:  # This is the same person, who had enrolled by pressing a button.
            other.removed, other.merged_into = True, moderator.id
    audit.record(tx, moderator, "paired")
    paired = replace(moderator, handles={**moderator.handles, platform: user})
    return _save(tx, tx.session.get_one(Account, moderator.id), paired)
