"""What a user might try instead of a search: asking a pretrained text-to-text model. For the benchmark alone."""

from collections.abc import Sequence

import torch

from lightning_upsa.errors import UpsaError

PROMPT = "Paraphrase this sentence: {}"
BEAMS, BATCH = 4, 16


class Prompted:
    def __init__(self, name: str, device: str) -> None:
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

        try:
            self.tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            self.model = AutoModelForSeq2SeqLM.from_pretrained(name, trust_remote_code=False).to(device).eval()
        except (OSError, ValueError):
            raise UpsaError(f"cannot load {name} as a text-to-text model: check the name and the network") from None

    @torch.inference_mode()
    def outputs(self, texts: Sequence[str]) -> list[str]:
        ordered, found = sorted(texts, key=len), dict[str, str]()
        for first in range(0, len(ordered), BATCH):
            batch = ordered[first : first + BATCH]
            inputs = self.tokenizer([*map(PROMPT.format, batch)], padding=True, return_tensors="pt")
            longest = 2 * inputs["input_ids"].shape[1]
            tokens = self.model.generate(**inputs.to(self.model.device), num_beams=BEAMS, max_new_tokens=longest)
            found |= dict(zip(batch, self.tokenizer.batch_decode(tokens, skip_special_tokens=True), strict=True))
        return [found[text] for text in texts]
