"""ODK Collect as a terminal.

`phones` enrols and admits one, and `offering` gives it the form. What it sends is unpacked by
`arrivals`, checked by `checking` and stored by `taking`, with the help of `sent_forms`, `timing`
and `late_photos`.
"""
