"""How the reading of photos stands, and why the encoder cannot be had."""

from taskbook.messages.base import AnyMessage, Message, counted

WITH_NO_INTERNET = (
    'run "taskbook fetch-encoder FOLDER" on a computer with internet, copy that folder to the '
    "server, and start Taskbook with TASKBOOK_PHOTO_ENCODER set to it."
)


class EncoderDownloading(Message):
    code = "encoder_downloading"
    wording = "Downloading the photo encoder, which is needed only once: {share:.0%}"

    share: float


class PhotosBeingRead(Message):
    code = "photos_being_read"

    done: int
    total: int
    seconds_left: float | None

    def __str__(self) -> str:
        so_far = f"{self.done:,} of {counted(self.total, 'photo')} read"
        if self.seconds_left is None:
            return so_far
        if self.seconds_left < 60:
            return f"{so_far}, under a minute to go"
        if self.seconds_left < 2 * 3600:
            return f"{so_far}, about {counted(round(self.seconds_left / 60), 'minute')} to go"
        return f"{so_far}, about {counted(round(self.seconds_left / 3600), 'hour')} to go"


class EncoderNotDownloaded(Message):
    code = "encoder_not_downloaded"
    wording = (
        "The photo encoder, {model}, could not be downloaded from Hugging Face. Let the server "
        "reach huggingface.co, with 100 MB free in {cache}. Or " + WITH_NO_INTERNET
    )

    model: str
    cache: str


class EncoderFileMissing(Message):
    code = "encoder_file_missing"
    wording = "The photo encoder's file {path} cannot be read. To get it, " + WITH_NO_INTERNET

    path: str


class EncoderFileDiffers(Message):
    code = "encoder_file_differs"
    wording = (
        "{path} is damaged, or is of another photo encoder. To get the right one, "
        + WITH_NO_INTERNET
    )

    path: str


class ReadingFailed(Message):
    code = "photo_reading_failed"
    wording = "The worker's last try at them failed. {cause}"

    cause: AnyMessage


class PhotosWait(Message):
    code = "photos_wait"
    wording = (
        "Photos cannot be read for now. {cause} Entry and labelling go on, "
        "and Taskbook keeps trying."
    )

    cause: AnyMessage
