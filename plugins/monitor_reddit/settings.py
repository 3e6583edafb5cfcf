"""The table `[plugins.reddit]` in config.toml."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from monitor import Settings

Subreddit = Annotated[str, Field(pattern=r"^(r/)?\w{2,21}$")]


class RedditSettings(Settings):
    approval: str = ""  # Where Reddit's written permission for this use can be found.
    communities: dict[str, Subreddit] = Field(default_factory=dict)
    poll_seconds: float = Field(default=20, gt=0, le=300)
    api_url: str = Field(default="https://oauth.reddit.com", pattern=r"^https?://")
    token_url: str = Field(default="https://www.reddit.com", pattern=r"^https?://")

    @property
    def subreddits(self) -> dict[str, str]:
        return {name: own.removeprefix("r/").lower() for name, own in self.communities.items()}

    @model_validator(mode="after")
    def _one_community_each(self) -> Self:
        if len(set(self.subreddits.values())) < len(self.communities):
            raise ValueError("two communities have the same subreddit")
        return self
