# The page, as three files where `mortise web` looks for them.
find_program(ESBUILD esbuild REQUIRED)
find_path(NODE_MODULES chart.js/package.json PATHS /usr/share/nodejs PATH_SUFFIXES share/node_modules REQUIRED)

file(GLOB scripts CONFIGURE_DEPENDS *.ts)
set(folder ${PROJECT_BINARY_DIR}/share/mortise/web)
set(page ${folder}/index.html ${folder}/main.js ${folder}/style.css)
add_custom_command(OUTPUT ${page}
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${NODE_MODULES}
    ${ESBUILD} main.ts style.css --bundle --minify --target=es2020 --log-level=warning --outdir=${folder}
  COMMAND ${CMAKE_COMMAND} -E copy index.html ${folder}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${scripts} index.html style.css)
add_custom_target(page ALL DEPENDS ${page})
install(FILES ${page} DESTINATION share/mortise/web COMPONENT commands)
