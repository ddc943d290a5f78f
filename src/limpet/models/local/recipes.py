"""The few models that Limpet converts itself, for hubs that have originals but no GGUF. It all blocks."""

from pathlib import Path
from typing import Literal, NamedTuple

from limpet.models.local.weights import Weights, require_memory
from limpet.net import hub
from limpet.paths import Paths
from limpet.progress import Progress, Report

_DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json")


class Recipe(NamedTuple):
    name: str
    sources: tuple[str, ...]
    """Beside the files that every such repository has."""
    quantization: Literal["Q4_0", "Q8_0"]
    converted_bytes: int
    sampling: dict[str, float]

    def file(self, paths: Paths) -> Path:
        return paths.cache / "models" / f"{self.name.partition('/')[2]}-{self.quantization}.gguf"

    def fetch(self, paths: Paths, report: Report) -> Weights:
        """The model is downloaded and converted once."""
        target = self.file(paths)
        if not target.is_file():
            from filelock import FileLock

            require_memory(self.name, 2 * self.converted_bytes)
            with hub.writing_to(target.parent):
                target.parent.mkdir(parents=True, exist_ok=True)
                with FileLock(f"{target}.lock"):
                    if not target.is_file():
                        self._build(target, report)
        return Weights(self.name, (target,))

    def _build(self, target: Path, report: Report) -> None:
        from limpet.models.local.convert import convert

        sources = [hub.download(self.name, name, report) for name in (*_DESCRIPTIONS, *self.sources)]
        draft = target.with_suffix(".draft")
        draft.unlink(missing_ok=True)
        hub.require_room(target.parent, self.converted_bytes)
        task, size = f"Converting {target.stem}", self.converted_bytes
        convert(
            sources[0].parent,
            draft,
            self.quantization,
            lambda done: report(Progress(task, min(done, size - 1), size, "bytes")),
        )
        draft.replace(target)
        report(Progress(task, size, size, "bytes"))
        for source in sources:
            if source.suffix == ".safetensors":
                source.unlink()


SMOLLM2 = Recipe(
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    ("model.safetensors",),
    "Q8_0",
    145_000_000,
    {"temp": 0.0, "penalty_repeat": 1.05, "dry_multiplier": 0.8, "dry_allowed_length": 6},
)
SMOLLM3 = Recipe(
    "HuggingFaceTB/SmolLM3-3B",
    ("chat_template.jinja", "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"),
    "Q4_0",
    1_910_000_000,
    {"temp": 0.2},  # A call is often its likeliest opening, but seldom by much.
)
RECIPES = {recipe.name: recipe for recipe in (SMOLLM2, SMOLLM3)}
