"""The API's reference, drawn from its OpenAPI description with no script and no internet."""

from fastapi import APIRouter, Response

from taskbook.web.page import Public

router = APIRouter()


@router.get("/reference")
def reference(page: Public) -> Response:
    described = page.request.app.openapi()
    operations = [
        {
            "method": method.upper(),
            "path": path,
            "tag": operation.get("tags", ["Server"])[0],
            **operation,
        }
        for path, methods in described["paths"].items()
        for method, operation in methods.items()
    ]
    return page.render(
        "reference.html", operations=operations, schemas=described["components"]["schemas"]
    )
