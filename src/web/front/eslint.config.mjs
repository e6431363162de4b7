import eslint from "@eslint/js";
import typescript from "typescript-eslint";

export default typescript.config({
  files: ["*.ts"],
  extends: [eslint.configs.recommended, typescript.configs.strictTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
});
