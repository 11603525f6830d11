import pytest

pytest.register_assert_rewrite("tests.payload.devices.contracts")
