"""Someone else's translator, from Hugging Face, to set beside ours."""

from collections.abc import Sequence
from itertools import batched

from nmtlib.errors import NmtError, import_extra
from nmtlib.hub import model_folder
from nmtlib.numerics import length_limit

_FILES = ("*.json", "*.spm", "*.model")
_WEIGHTS = ("*.safetensors", "pytorch_model.bin")  # the second only for want of the first
BATCH_SIZE = 32


class PretrainedTranslator:
    """An encoder-decoder in transformers. T5 serves many tasks, so it is told the `languages`."""

    def __init__(self, name: str, languages: tuple[str, str] = ("English", "Spanish")) -> None:
        transformers = import_extra("transformers", "pretrained")
        import_extra("torch", "pretrained")
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        for weights in _WEIGHTS:
            folder = model_folder(name, (*_FILES, weights))
            if any(folder.glob(weights)):
                break
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
            self.model = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder).eval()
        except (OSError, ValueError) as error:
            why = str(error).strip().partition("\n")[0]
            raise NmtError(f"{name} is not a translation model that loads: {why}") from None
        self.name, self.weights = name, self.model.num_parameters()
        told = "t5" in self.model.config.model_type
        self.prompt = "translate {} to {}: ".format(*languages) if told else ""

    def __repr__(self) -> str:
        return f"PretrainedTranslator({self.name})"

    def translate(self, texts: Sequence[str], beam: int = 4) -> list[str]:
        """One translation for each sentence, in order."""
        written: dict[str, str] = {}
        for batch in batched(sorted(dict.fromkeys(texts), key=len), BATCH_SIZE, strict=False):
            prompts = [self.prompt + text for text in batch]
            inputs = self.tokenizer(prompts, return_tensors="pt", padding=True)
            longest = length_limit(inputs.input_ids.shape[1])
            ids = self.model.generate(**inputs, num_beams=beam, max_new_tokens=longest)
            written |= zip(
                batch, self.tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True
            )
        return [written[text] for text in texts]
