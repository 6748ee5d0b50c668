import pytest

from harness.engine.building.api_failures import of_api_error


@pytest.mark.parametrize(
    ("said", "name", "status", "cause"),
    [
        ("Could not load credentials", "cloud_credential_error", None, "account"),
        ("API Error", "account_on_hold", 400, "account"),
        ("API Error", "verification_required", None, "account"),
        ("API Error", "unknown", 403, "account"),
        ("Credit balance is too low", "a_new_name", None, "account"),
        ("API Error", "unknown", None, "transient"),
        ("API Error", "a_new_name", 400, "transient"),
        ("API Error: 400 Unexpected value for a header", "invalid_request", 400, "transient"),
        ("API Error", "", 422, "transient"),
        ("Prompt is too long", "invalid_request", None, "own"),
        ("API Error", "", 413, "own"),
        ("API Error", "max_output_tokens", None, "own"),
    ],
)
def test_only_an_error_that_the_worker_caused_is_its_own(said, name, status, cause):
    assert of_api_error(said, name=name, status=status)[0] == cause
